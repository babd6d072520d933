# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "1e-8 is zero in float16, so rows of zeros give 0 * inf and the loss is NaN. Normalise in float32, or use an epsilon that float16 can hold."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np
from keras import layers, ops

keras.mixed_precision.set_global_policy("mixed_float16")
X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()
X[-4:] = 0  # padding rows

class RMSNorm(layers.Layer):
    def call(self, x):
        return x * ops.rsqrt(ops.mean(x * x, axis=-1, keepdims=True) + 1e-8)  # <- precision
# %% doctor
keras.utils.set_random_seed(0)
model = keras.Sequential([keras.Input((4,)), layers.Dense(4), RMSNorm(), layers.Dense(1)])
model.compile("sgd", "mse")
losses = model.fit(X, y, verbose=0).history["loss"]
# %% check
assert np.isfinite(losses).all()
rows = np.array([[0, 0, 0, 0], [2, -2, 2, -2]], "float32")
np.testing.assert_allclose(np.asarray(RMSNorm()(rows), "float32"), rows / 2, atol=1e-2)
