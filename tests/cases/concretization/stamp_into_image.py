# /// case
# today = "IndexError"
# why = "An update has two moving windows and a fixed index."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def stamp(image, r, c):
    return image.at[r : r + 2, c : c + 2, 0].set(jnp.array([[1.0, 2.0], [3.0, 4.0]]))  # <- concretization
# %% doctor
out = stamp(jnp.zeros((3, 3, 2)), 1, 0)
# %% check
assert out[..., 0].tolist() == [[0, 0, 0], [1, 2, 0], [3, 4, 0]] and not out[..., 1].any()
