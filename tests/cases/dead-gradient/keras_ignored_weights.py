# /// case
# set = "casebook"
# needs = ["keras"]
# source = "original"
# today = "silent"
# why = "The loss calls the model with its own variables and never reads `weights`, so every gradient is zero. Use model.stateless_call with the weights."
# ///
# %%
import os
os.environ["KERAS_BACKEND"] = "jax"
import jax, jax.numpy as jnp
import keras
import numpy as np

X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
y = X[:, :1].copy()
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])

def loss_fn(weights):  # <- dead-gradient
    predictions = model(X)  # <- dead-gradient
    return jnp.mean((predictions - y) ** 2)
# %% doctor
loss, grads = jax.value_and_grad(loss_fn)([w.value for w in model.trainable_weights])
# %% check
kernel, bias = model.get_weights()
errors = X @ kernel + bias - y
np.testing.assert_allclose(grads[0], 2 * X.T @ errors / 32, atol=1e-4)
np.testing.assert_allclose(grads[1], 2 * errors.mean(0), atol=1e-4)
