# /// case
# today = "TypeError"
# why = "The loop's test reduces the flags, so it is their start that lacks an axis."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def unfinished(state):
    counts, done = state
    return ~jnp.all(done)

def count_down(state):
    counts, done = state
    return counts - 1, counts <= 1
# %% doctor
counts, done = lax.while_loop(unfinished, count_down, (jnp.array([1, 3]), False))  # <- carry-mismatch
# %% check
assert done.tolist() == [True, True]
