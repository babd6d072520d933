# /// case
# today = "TypeError"
# needs = ["flax"]
# patch = false
# why = "The body counts its steps in a static field."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax
from flax import struct

@struct.dataclass
class Clock:
    time: jax.Array
    ticks: int = struct.field(pytree_node=False)

def tick(i, clock):
    return clock.replace(time=clock.time + 0.5, ticks=clock.ticks + 1)  # <- carry-mismatch
# %% doctor
clock = lax.fori_loop(0, 3, tick, Clock(jnp.zeros(()), 0))
# %% check
assert clock.ticks == 3
