# /// case
# today = "IndexError"
# why = "Windows of fixed size are read and written at traced corners."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def lift(image, row, column):
    piece = image[row : row + 1, column : column + 2]  # <- concretization
    return image.at[row : row + 1, column : column + 2].set(piece + 1)
# %% doctor
out = lift(jnp.zeros((2, 3)), 1, 1)
# %% check
assert out.tolist() == [[0, 0, 0], [0, 1, 1]]
