# /// case
# today = "ValueError"
# needs = ["keras"]
# why = "A helper draws twice without a seed, for two layers that must not share numbers."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import keras, numpy as np

def speckle(x, amount=1.0):
    gain = keras.random.uniform(x.shape, 1.0, 2.0)  # <- frozen-random
    return gain * x + keras.random.normal(x.shape, stddev=amount)

class Speckle(keras.layers.Layer):
    """Adds speckle."""

    def call(self, x):
        return speckle(x)

    def compute_output_shape(self, shape):
        return shape

given = keras.Input((1,))
model = keras.Model(given, keras.ops.concatenate([Speckle()(given), Speckle()(given)], 1))
# %% doctor
out = model.predict(np.ones((2, 1)), batch_size=1, verbose=0)
# %% check
assert len(set(out.ravel().tolist())) == 4
