# /// case
# today = "TypeError"
# why = "A lambda supplies the data to a loss that has an element for each example."
# ///
# %%
import jax
import jax.numpy as jnp

def squared_error(w, x, y):
    return (w * x - y) ** 2  # <- autodiff

x, y = jnp.array([1.0, 2.0]), jnp.zeros(2)
# %% doctor
slope = jax.grad(lambda w: squared_error(w, x, y))(1.0)
# %% check
assert slope == 5.0 and squared_error(1.0, x, y).shape == (2,)
