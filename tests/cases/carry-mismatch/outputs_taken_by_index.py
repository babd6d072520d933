# /// case
# today = "TypeError"
# why = "The body of a scan returns only its carry, and the caller takes the outputs."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def decay(level, x):
    level = 0.5 * level + x
    return level  # <- carry-mismatch
# %% doctor
levels = lax.scan(decay, 0.0, jnp.ones(3))[1]
# %% check
assert levels.tolist() == [1.0, 1.5, 1.75]
