# /// case
# today = "clean"
# why = "The carry and the forecasts are both columns, so nothing is crossed."
# ///
# %%
import jax
import jax.numpy as jnp
# %% doctor
level, _ = jax.lax.scan(lambda level, day: (0.5 * level + day, None), jnp.zeros((3, 1)), jnp.ones((2, 3, 1)))
# %% check
assert level.shape == (3, 1)
