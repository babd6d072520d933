# /// case
# today = "TypeError"
# why = "The body takes its index last, and so indexes with the carry. No name says which is which."
# ///
# %%
import jax
import jax.numpy as jnp
prices = jnp.array([1.0, 2.0, 4.0])
def add(a, b):  # <- carry-mismatch
    return a + prices[b]
# %% doctor
bill = jax.lax.fori_loop(0, 3, add, 0.0)
# %% check
assert float(bill) == 7
