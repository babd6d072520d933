# /// case
# needs = ["flax"]
# today = "TypeError"
# why = "The size is a field of a struct, and so a leaf."
# ///
# %%
import jax, jax.numpy as jnp
from flax import struct

@struct.dataclass
class Board:
    fill: float
    side: int

@jax.jit
def blank(board):
    return jnp.full(board.side, board.fill)  # <- concretization
# %% doctor
out = blank(Board(jnp.array(1.0), 2))
# %% check
assert out.tolist() == [1.0, 1.0]
