# /// case
# today = "TypeError"
# why = "The loss is never reduced."
# ///
# %%
import jax, jax.numpy as jnp

def squared_loss(w, x):
    return (w * x - 1) ** 2  # <- autodiff
# %% doctor
slope = jax.grad(squared_loss)(1.0, jnp.array([1.0, 3.0]))
# %% check
assert slope == 6
