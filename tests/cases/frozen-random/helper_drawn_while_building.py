# /// case
# today = "ValueError"
# needs = ["keras"]
# why = "The model is built by running call, so the draw is no initial value."
# ///
# %%
import jax, numpy as np, keras

def coin():
    return keras.random.uniform(())  # <- frozen-random

class Flip(keras.Layer):
    def call(self, x):
        return x * coin()
# %% doctor
y = keras.Sequential([Flip()]).predict(np.ones((2, 1)), batch_size=1, verbose=0)
# %% check
assert y[0] != y[1]
