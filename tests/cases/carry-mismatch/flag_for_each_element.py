# /// case
# today = "TypeError"
# why = "The loop tests one flag, and the body returns one for each element."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def unfinished(state):
    counts, done = state
    return jnp.logical_and(~done, counts[0] > -9)

def count_down(state):
    counts, done = state
    return counts - 1, counts <= 1  # <- carry-mismatch
# %% doctor
counts, done = lax.while_loop(unfinished, count_down, (jnp.array([1, 3]), False))
# %% check
assert counts.tolist() == [-2, 0]
