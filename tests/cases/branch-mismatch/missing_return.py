# /// case
# today = "TypeError"
# why = "One branch forgets to return."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def damp(speed):
    speed = speed / 2  # <- branch-mismatch
speed = jax.lax.cond(jnp.array(True), damp, lambda speed: speed, jnp.array([4.0]))
# %% check
assert speed.tolist() == [2]
