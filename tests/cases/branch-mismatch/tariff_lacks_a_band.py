# /// case
# today = "TypeError"
# why = "Both branches are right. The night tariff, a cell earlier, has one band too few."
# ///
# %%
import jax
import jax.numpy as jnp
DAY = jnp.array([3.0, 2.0, 1.0])
NIGHT = jnp.array([1.0, 0.5])  # <- branch-mismatch
# %% doctor
def prices(hour, factor):
    return jax.lax.cond(hour < 20, lambda: factor * DAY, lambda: factor * NIGHT)

late = jax.jit(prices)(22, 2.0)
# %% check
assert late.tolist() == [2, 1, 0]
