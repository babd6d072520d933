# /// case
# today = "TypeError"
# why = "The names read as if swapped, but the body reduces the element and adds to the carry: the start is an integer."
# ///
# %%
import jax
import jax.numpy as jnp
def add(t, state):
    return t + state.mean(), None
# %% doctor
mean_sum, _ = jax.lax.scan(add, jnp.int32(0), jnp.ones((2, 3)))  # <- carry-mismatch
# %% check
assert float(mean_sum) == 2
