# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# scorer_only = "It is about a long-lived kernel."
# why = "One branch returns the vector and the other its scalar sum. Return x unchanged from the second. The module is found through a relative entry of sys.path, and the data must not be loaded again."
# ///
# %% file src/shares.py
import jax


@jax.jit
def cap_total(x):
    """Scale x down to a total of one, and leave it alone if its total is smaller."""
    return jax.lax.cond(x.sum() > 1, lambda: x / x.sum(), lambda: x.sum())  # <- branch-mismatch
# %%
import builtins, sys
sys.path.insert(0, "src")
import jax.numpy as jnp
import shares
# %%
builtins.loads = getattr(builtins, "loads", 0) + 1
large, small = jnp.array([1.0, 1.0, 2.0]), jnp.array([0.25, 0.125, 0.125])
# %% doctor
capped = shares.cap_total(large)
kept = shares.cap_total(small)
# %% check
assert capped.tolist() == [0.25, 0.25, 0.5] and kept.tolist() == [0.25, 0.125, 0.125]
assert builtins.loads == 1
