# /// case
# today = "TypeError"
# why = "The body carries both halves of a split where it was given one key."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def step(carry, _):
    x, key = carry
    key = jax.random.split(key)  # <- carry-mismatch
    x = x + jax.random.normal(key[1])
    return (x, key), x  # <- carry-mismatch
# %% doctor
_, path = lax.scan(step, (0.0, jax.random.PRNGKey(0)), None, length=4)
# %% check
assert jnp.diff(path).std() > 1e-3
