# /// case
# today = "TypeError"
# why = "The carry starts as a list, and comes back as a tuple."
# ///
# %%
import jax
from jax import lax

def fibonacci(i, pair):
    a, b = pair
    return b, a + b
# %% doctor
a, b = lax.fori_loop(0, 6, fibonacci, [0, 1])  # <- carry-mismatch
# %% check
assert (a, b) == (8, 13)
