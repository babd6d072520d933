# /// case
# today = "TypeError"
# why = "One branch has no second result."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def clipped(g):
    return g / 2, jnp.abs(g).max()
def untouched(g):
    return g  # <- branch-mismatch
grad, excess = jax.jit(lambda g: jax.lax.cond(g.max() > 5, clipped, untouched, g))(jnp.ones(3))
# %% check
assert grad.tolist() == [1, 1, 1] and excess == 0
