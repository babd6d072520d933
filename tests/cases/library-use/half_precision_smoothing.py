# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "RuntimeError"
# why = "Under mixed precision x is float16 and the kernel is float32, and lax.conv needs both in one dtype; Keras reports only that it could not build the model. Make the kernel in x's dtype."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np
from keras import layers

keras.mixed_precision.set_global_policy("mixed_float16")
X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()

class Smooth(layers.Layer):
    def call(self, x):
        k = jnp.ones((1, 1, 3)) / 3  # <- library-use
        return jax.lax.conv(x[:, None, :], k, (1,), "SAME")[:, 0]  # <- library-use

    def compute_output_shape(self, shape):
        return shape
# %% doctor
inputs = keras.Input((4,))
model = keras.Model(inputs, layers.Dense(1)(Smooth()(layers.Dense(4)(inputs))))
model.compile("sgd", "mse")
losses = model.fit(X, y, verbose=0).history["loss"]
# %% check
assert np.isfinite(losses).all()
smoothed = Smooth()(np.array([[3, 6, 9, 0]], "float32"))
np.testing.assert_allclose(np.asarray(smoothed, "float32"), [[3, 6, 5, 3]], atol=0.02)
