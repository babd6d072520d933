# /// case
# today = "TypeError"
# why = "The body unpacks three members, and returns the two that it changes."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def body(i, state):
    x, n, rate = state
    return x * rate, n + 1  # <- carry-mismatch
# %% doctor
x, n, rate = lax.fori_loop(0, 2, body, (jnp.ones(2), 0, 0.5))
# %% check
assert x.tolist() == [0.25, 0.25] and rate == 0.5
