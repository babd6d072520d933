# /// case
# needs = ["flax"]
# today = "TypeError"
# patch = false
# why = "The size is a field that changes, so it must not become static."
# ///
# %%
import jax, jax.numpy as jnp
from flax import struct

@struct.dataclass
class Tape:
    used: int

@jax.jit
def advance(tape):
    return tape.replace(used=tape.used + 1), jnp.zeros(tape.used)  # <- concretization
# %% doctor
tape, blank = advance(Tape(1))
# %% check
assert blank.shape == (1,)
