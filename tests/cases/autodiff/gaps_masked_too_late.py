# /// case
# today = "silent"
# why = "The gaps are masked after the square."
# ///
# %%
import jax, jax.numpy as jnp

readings = jnp.array([1.0, jnp.nan, 3.0])

def misfit(level, y, known):
    return jnp.where(known, (level - y) ** 2, 0.0).sum()  # <- autodiff
# %% doctor
slope = jax.grad(misfit)(0.0, readings, ~jnp.isnan(readings))
# %% check
assert slope == -8
