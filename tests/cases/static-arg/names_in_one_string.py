# /// case
# today = "ValueError"
# why = "Two names share one string, and one is misspelled."
# ///
# %% doctor
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnames="rows, colums")  # <- static-arg
def board(fill, rows, columns):
    return jnp.full((rows, columns), fill)

b = board(1.0, 1, 2)
# %% check
assert b.tolist() == [[1.0, 1.0]]
