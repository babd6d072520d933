# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "TypeError"
# why = "On the JAX backend, train_step takes (state, data) and passes the state on. This one has the TensorFlow signature."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np

X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()

class DoubledTargets(keras.Model):
    def train_step(self, data):  # <- library-use
        x, y = data
        return super().train_step((x, 2 * y))
# %% doctor
inputs = keras.Input((4,))
model = DoubledTargets(inputs, keras.layers.Dense(1)(inputs))
model.compile(keras.optimizers.SGD(0.3), "mse")
model.fit(X, y, epochs=25, verbose=0)
# %% check
np.testing.assert_allclose(model.get_weights()[0].ravel(), [2, 0, 0, 0], atol=0.05)
