# /// case
# today = "silent"
# needs = ["keras"]
# why = "A Lambda has nowhere to keep a generator."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

model = keras.Sequential([
    keras.Input((1,)),
    keras.layers.Lambda(lambda v: v + keras.random.normal((1,), seed=3), name="shake"),  # <- frozen-random
])
# %% doctor
out = model.predict(np.ones((3, 1)), batch_size=1, verbose=0)
# %% check
assert len(set(out.ravel().tolist())) == 3 and model.get_layer("shake")
