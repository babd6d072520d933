# /// case
# today = "TypeError"
# patch = false
# why = "Only the author knows whether a skipped step counts as converged, so no value is made up."
# ///
# %%
import jax
import jax.numpy as jnp
def refine(x):
    return x / 2, x < 1

def skip(x):
    return x  # <- branch-mismatch
# %% doctor
x, converged = jax.jit(lambda x: jax.lax.cond(x > 0, refine, skip, x))(-1.0)
# %% check
assert x == -1
