# /// case
# today = "TypeError"
# why = "The two members of the carry and the output are returned as one flat tuple."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def leap(state, force):
    position, speed = state
    speed = speed + force
    return position + speed, speed, force * speed  # <- carry-mismatch
# %% doctor
(position, speed), power = lax.scan(leap, (0.0, 0.0), jnp.ones(3))
# %% check
assert (position, speed) == (6.0, 3.0) and power.tolist() == [1.0, 2.0, 3.0]
