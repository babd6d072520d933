# /// case
# today = "TypeError"
# why = "The data picks between two lengths, so the short one is padded."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
@jax.jit
def crop(rows):
    return jax.lax.cond(rows.sum() > 0, lambda: rows[:1], lambda: -rows)  # <- branch-mismatch
cropped = crop(jnp.ones((2, 2)))
# %% check
assert cropped.tolist() == [[1, 1], [0, 0]] and crop(jnp.ones((3, 1))).shape == (3, 1)
