# /// case
# today = "TypeError"
# why = "The body flattens a grid to shift it, and does not give it its shape back."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def shift(i, grid):
    return jnp.roll(grid.ravel(), 1)  # <- carry-mismatch
# %% doctor
grid = lax.fori_loop(0, 2, shift, jnp.arange(6).reshape(2, 3))
# %% check
assert grid.tolist() == [[4, 5, 0], [1, 2, 3]]
