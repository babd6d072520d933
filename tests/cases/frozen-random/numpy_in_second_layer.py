# /// case
# today = "silent"
# needs = ["keras"]
# why = "The layer draws with NumPy, and Keras compiles its call."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Double(keras.Layer):
    def call(self, x):
        return 2 * x

class Static(keras.Layer):
    def __init__(self):
        super().__init__()
        self.rng = np.random.default_rng(0)

    def call(self, x):
        return x + self.rng.normal(size=x.shape[1:])  # <- frozen-random

model = keras.Sequential([keras.Input((1,)), Double(), Static()])
# %% doctor
out = model.predict(np.ones((3, 1)), batch_size=1, verbose=0)
# %% check
assert len(set(out.ravel().tolist())) == 3
