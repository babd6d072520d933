# /// case
# today = "TypeError"
# why = "None stands for the best value before any was seen."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

costs = jnp.array([4.0, 2.0, 3.0])

def keep_best(i, best):
    return costs[i] if best is None else jnp.minimum(best, costs[i])
# %% doctor
best = lax.fori_loop(0, 3, keep_best, None)  # <- carry-mismatch
# %% check
assert best == 2.0
