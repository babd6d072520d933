# /// case
# today = "TypeError"
# why = "The calm branch needs the wind's two components. That there are two gauges is chance."
# ///
# %%
import jax
import jax.numpy as jnp
@jax.jit
def wind(gauges, heading):
    speed = gauges.mean()
    return jax.lax.cond(
        speed > 1,
        lambda: speed * jnp.array([jnp.cos(heading), jnp.sin(heading)]),
        lambda: 0.0,  # <- branch-mismatch
    )
# %% doctor
calm = wind(jnp.array([0.5, 0.25]), 0.0)
# %% check
assert calm.tolist() == [0, 0] and wind(jnp.full(5, 2.0), 0.0).tolist() == [2, 0]
