# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/11716"
# today = "silent"
# patch = true
# why = "The loads start out equal, and the gradient of a standard deviation of zero is NaN. Add a small constant under the square root."
# ///
# %%
import jax
import jax.numpy as jnp

price = jnp.array([1.0, 2.0, 4.0])

def cost(loads):
    bill = jnp.dot(price, loads)
    imbalance = loads.std()  # <- autodiff
    return bill + 0.3 * imbalance
# %% doctor
loads = jnp.full(3, 2.0)
slope = jax.grad(cost)(loads)
loads = loads - 0.1 * slope
# %% check
assert jnp.allclose(loads, jnp.array([1.9, 1.8, 1.6]), atol=1e-3)
