# /// case
# today = "clean"
# why = "NaN that marks gaps comes back in the residuals, and the gradient is finite."
# ///
# %%
import jax, jax.numpy as jnp

readings = jnp.array([1.0, jnp.nan, 3.0])

def misfit(level):
    known = ~jnp.isnan(readings)
    errors = jnp.where(known, level - readings, 0.0)
    return jnp.sqrt(jnp.where(known, errors**2, 0.0).sum()), level - readings
# %% doctor
slope, residuals = jax.grad(misfit, has_aux=True)(2.0)
# %% check
assert slope == 0 and jnp.isnan(residuals[1])
