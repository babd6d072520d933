# /// case
# today = "TypeError"
# why = "A branch computes its result and does not return it."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def normalise(v):
    total = v.sum()
    v / total  # <- branch-mismatch

@jax.jit
def shares(v):
    return lax.cond(v.sum() > 0, normalise, lambda v: v, v)
# %% doctor
parts = shares(jnp.array([1.0, 3.0]))
# %% check
assert parts.tolist() == [0.25, 0.75]
