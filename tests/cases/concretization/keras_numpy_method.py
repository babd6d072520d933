# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "AttributeError"
# why = "The layer calls .numpy() on its input, which is traced when the model is built. Take the mean with keras.ops."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np

class Center(keras.layers.Layer):
    def call(self, x):
        return x - np.mean(x.numpy(), axis=-1, keepdims=True)  # <- concretization
# %% doctor
inputs = keras.Input((4,))
model = keras.Model(inputs, Center()(inputs))
out = model.predict(np.array([[1, 2, 3, 6], [0, 0, 4, 4]], "float32"), verbose=0)
# %% check
np.testing.assert_allclose(out, [[-2, -1, 0, 3], [-2, -2, 2, 2]], atol=1e-5)
