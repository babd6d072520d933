# /// case
# set = "casebook"
# source = "https://github.com/genjax-community/genjax/pull/1140"
# today = "TypeError"
# why = "The fallback table is written with integer literals, so that branch is int32 and the other float32. Make the table float (casting the other branch to int would be wrong)."
# ///
# %%
import numpy as np
import jax
import jax.numpy as jnp

ALL_IN_CASH = np.array([1, 0, 0])  # <- branch-mismatch
# %%
@jax.jit
def allocate(scores):
    positive = jnp.maximum(scores, 0)
    total = positive.sum()
    return jax.lax.cond(total > 0, lambda p: p / total, lambda p: ALL_IN_CASH, positive)  # <- branch-mismatch
# %% doctor
bull = allocate(jnp.array([-1.0, 1.0, 3.0]))
bear = allocate(jnp.array([-1.0, -2.0, -0.5]))
# %% check
assert bull.tolist() == [0.0, 0.25, 0.75] and bear.tolist() == [1.0, 0.0, 0.0]
