# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/4870"
# today = "clean"
# why = "Nothing is wrong: a list of strings in a static pytree field only has to compare equal, and jax.checkpoint accepts an unhashable static argument."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp
from flax import struct

@struct.dataclass
class Frame:
    values: jax.Array
    columns: list = struct.field(pytree_node=False)

@partial(jax.checkpoint, static_argnums=(1,))
def sum_of_squares(values, picks):
    return sum(values[i] ** 2 for i in picks)

@jax.jit
def speed_squared(frame):
    return sum_of_squares(frame.values, [frame.columns.index(c) for c in ("vx", "vy")])
# %% doctor
a = speed_squared(Frame(jnp.array([3.0, 4.0, 9.0]), ["vx", "vy", "mass"]))
b = speed_squared(Frame(jnp.array([3.0, 4.0, 9.0]), ["mass", "vx", "vy"]))
# %% check
assert float(a) == 25.0 and float(b) == 97.0
