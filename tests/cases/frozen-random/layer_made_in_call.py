# /// case
# today = "silent"
# needs = ["keras"]
# why = "A new noise layer, and so a new generator, is made on every call."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

class Blur(keras.Model):
    def call(self, x):
        return keras.layers.GaussianNoise(0.5)(x, training=True)  # <- frozen-random
# %% doctor
out = Blur().predict(np.ones((3, 1)), batch_size=1, verbose=0)
# %% check
assert len(set(out.ravel().tolist())) == 3
