# /// case
# today = "TypeError"
# why = "One branch keeps a corner of the image, cut along two axes."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

@jax.jit
def occlude(image):
    return lax.cond(image.mean() > 0.5, lambda i: i[:2, :1], lambda i: i, image)  # <- branch-mismatch
# %% doctor
seen = occlude(jnp.ones((3, 2)))
# %% check
assert seen.tolist() == [[1.0, 0.0], [1.0, 0.0], [0.0, 0.0]]
