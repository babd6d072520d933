# /// case
# today = "ValueError"
# why = "The first number is right, and the second is one too high."
# ///
# %%
import jax, jax.numpy as jnp

def tiles(rows, value, columns):
    return jnp.full(rows, value)[:, None] * jnp.ones(columns)
# %% doctor
tiles = jax.jit(tiles, static_argnums=(0, 3))  # <- static-arg
board = tiles(2, jnp.array(3.0), 4)
# %% check
assert board.shape == (2, 4)
