# /// case
# needs = ["keras"]
# today = "NonConcreteBooleanIndexError"
# why = "A Keras loss reduces a masked selection with `keras.ops`."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
import keras
from keras import ops

def mae(y, p):
    mask = y != -1
    return ops.mean(ops.abs(y[mask] - p[mask]))  # <- concretization
m = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
m.compile("sgd", mae)
# %% doctor
h = m.fit(np.ones((4, 2)), np.array([[1.], [-1], [2], [3]]), verbose=0)
# %% check
assert h.history["loss"][0] >= 0
