# /// case
# today = "TypeError"
# why = "A function changes an array of the notebook's."
# ///
# %%
import jax, jax.numpy as jnp

visits = jnp.ones(3, int)

def wrap(state):
    """Counts modulo two."""
    visits[state] += 2  # <- in-place
# %% doctor
wrap(1)
# %% check
assert visits.tolist() == [1, 3, 1]
