# /// case
# today = "silent"
# why = "The `where` tests the quotient itself, so it comes too late for the gradient."
# ///
# %%
import jax, jax.numpy as jnp

widths = jnp.array([2.0, 0.0])

def density(mass):
    per_width = mass / widths  # <- autodiff
    return jnp.where(jnp.isfinite(per_width), per_width, 0.0).sum()
# %% doctor
slope = jax.grad(density)(1.0)
# %% check
assert slope == 0.5
