# /// case
# today = "TypeError"
# why = "The window never drops its oldest entry."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def push(window, value):
    window = jnp.concatenate([window, value[None]])  # <- carry-mismatch
    return window, window.sum()
_, sums = jax.lax.scan(push, jnp.zeros(2), jnp.array([1.0, 2.0, 4.0]))
# %% check
assert sums.tolist() == [1, 3, 6]
