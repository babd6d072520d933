# /// case
# today = "TracerArrayConversionError"
# why = "NumPy is applied to a differentiated dict of parameters."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

xs = np.array([1.0, 2.0])

def predict(params, x):
    return np.tanh(params["w"] * x)  # <- concretization

def loss(params):
    return np.mean(np.square(predict(params, xs) - np.ones(2)))
# %% doctor
grads = jax.grad(loss)({"w": 0.0})
# %% check
assert grads["w"] == -3
