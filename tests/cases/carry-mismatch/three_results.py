# /// case
# today = "TypeError"
# why = "The two carried values are not in a tuple of their own."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def fold(carry, value):
    low, high = carry
    return jnp.minimum(low, value), jnp.maximum(high, value), high  # <- carry-mismatch
(low, high), before = jax.lax.scan(fold, (9.0, 0.0), jnp.array([3.0, 7.0]))
# %% check
assert (low, high) == (3, 7) and before.tolist() == [0, 3]
