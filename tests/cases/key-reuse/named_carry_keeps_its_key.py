# /// case
# today = "silent"
# why = "The carry is built anew on each step, with the key that it came with."
# ///
# %%
import jax
from jax import lax
from typing import NamedTuple

class Walker(NamedTuple):
    x: jax.Array
    key: jax.Array

def move(walker, _):
    kick = jax.random.normal(walker.key)  # <- key-reuse
    return Walker(walker.x + kick, walker.key), kick
# %% doctor
_, kicks = lax.scan(move, Walker(0.0, jax.random.key(0)), length=4)
# %% check
assert len(set(kicks.tolist())) == 4
