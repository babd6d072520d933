# /// case
# today = "clean"
# why = "An unguarded root is no fault while the gradient is finite."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
slope = jax.grad(lambda x: jnp.where(x > 0, jnp.sqrt(x), 0.0))(4.0)
# %% check
assert slope == 0.25
