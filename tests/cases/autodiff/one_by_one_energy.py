# /// case
# today = "TypeError"
# why = "A quadratic form has the shape (1, 1)."
# ///
# %%
import jax, jax.numpy as jnp

def energy(v):
    return v.T @ v  # <- autodiff
# %% doctor
force = jax.grad(energy)(jnp.ones((2, 1)))
# %% check
assert force.tolist() == [[2], [2]]
