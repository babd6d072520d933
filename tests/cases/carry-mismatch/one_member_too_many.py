# /// case
# today = "TypeError"
# why = "The body also returns a value that it does not unpack."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def newton(state):
    x, n = state
    error = x**2 - 2
    return x - error / (2 * x), n + 1, error  # <- carry-mismatch
# %% doctor
root, n = lax.while_loop(lambda s: s[1] < 5, newton, (1.0, 0))
# %% check
assert jnp.allclose(root, 2**0.5)
