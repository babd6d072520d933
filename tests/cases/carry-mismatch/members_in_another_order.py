# /// case
# today = "TypeError"
# why = "The body returns the counter and the vector the other way round."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def body(state):
    n, x = state
    return x / 2, n + 1  # <- carry-mismatch
# %% doctor
n, x = lax.while_loop(lambda s: s[0] < 2, body, (0, jnp.array([4.0, 8.0])))
# %% check
assert n == 2 and x.tolist() == [1.0, 2.0]
