# /// case
# today = "TypeError"
# why = "The body clears a vector by returning a bare zero."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def flush(i, state):
    total, pending = state
    return total + pending.sum(), 0.0  # <- carry-mismatch
# %% doctor
total, pending = lax.fori_loop(0, 2, flush, (0.0, jnp.array([0.5, 0.25])))
# %% check
assert total == 0.75 and pending.tolist() == [0.0, 0.0]
