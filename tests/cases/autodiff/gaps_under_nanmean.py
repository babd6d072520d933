# /// case
# today = "silent"
# why = "nanmean hides the gaps from the value, but not from the gradient."
# ///
# %%
import jax, jax.numpy as jnp

readings = jnp.array([1.0, jnp.nan, 3.0])

def misfit(level):
    return jnp.nanmean((level - readings) ** 2)  # <- autodiff
# %% doctor
slope = jax.grad(misfit)(0.0)
# %% check
assert slope == -4
