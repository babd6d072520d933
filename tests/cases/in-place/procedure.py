# /// case
# today = "TypeError"
# why = "The caller expects its array to change, so the helper must return it."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def clamp_ends(rod):
    rod[0] = 0.0  # <- in-place
    rod[-1] *= 2  # <- in-place 2
def relax(rod):
    clamp_ends(rod)
    return rod + 1
rod = jax.jit(relax)(jnp.ones(3))
# %% check
assert rod.tolist() == [1, 2, 3]
