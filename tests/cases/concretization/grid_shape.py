# /// case
# today = "TypeError"
# why = "Two traced arguments give a shape."
# ///
# %%
import jax, jax.numpy as jnp

def tile(x, rows, columns):
    return x.reshape(rows, columns)  # <- concretization

fast_tile = jax.jit(tile)
# %% doctor
out = fast_tile(jnp.arange(6), 2, columns=3)
# %% check
assert out.shape == (2, 3)
