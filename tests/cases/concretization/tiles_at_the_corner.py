# /// case
# today = "IndexError"
# why = "The tiles at the right and bottom edges are smaller than the rest."
# ///
# %%
import jax
import jax.numpy as jnp
def brightness(image, row, column):
    tile = image[row : row + 2, column : column + 2]  # <- concretization
    return jnp.mean(jnp.abs(tile))
# %% doctor
image = jnp.arange(18.0).reshape(3, 3, 2)
tiles = jax.vmap(brightness, (None, 0, 0))(image, jnp.array([0, 2]), jnp.array([2, 2]))
# %% check
assert tiles.tolist() == [7.5, 16.5]
