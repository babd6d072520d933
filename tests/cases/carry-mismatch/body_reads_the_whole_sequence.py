# /// case
# today = "TypeError"
# why = "The body adds all the kicks where it means this step's. A carry with a row for each step would hide that."
# ///
# %%
import jax
import jax.numpy as jnp
kicks = jnp.arange(6.0).reshape(3, 2)

def push(speed, kick):
    speed = speed + kicks  # <- carry-mismatch
    return speed, None
# %% doctor
speed, _ = jax.lax.scan(push, jnp.zeros(2), kicks)
# %% check
assert speed.tolist() == [6, 9]
