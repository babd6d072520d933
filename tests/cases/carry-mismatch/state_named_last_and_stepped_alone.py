# /// case
# today = "TypeError"
# why = "The body ignores its first parameter, as a scan that only maps may. Only the names suggest a swap, so they put that patch first."
# ///
# %%
import jax
import jax.numpy as jnp
def decay(t, state):
    return state / 2, state.sum()  # <- carry-mismatch
# %% doctor
last, sums = jax.lax.scan(decay, jnp.ones(3), jnp.arange(2.0))  # <- carry-mismatch
# %% check
assert last.tolist() == [0.25] * 3 and sums.tolist() == [3, 1.5]
