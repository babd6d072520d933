# /// case
# today = "TypeError"
# why = "A counted loop appends to a list in its carry."
# ///
# %%
import jax
from jax import lax

def collect(i, powers):
    return powers + [2.0**i]  # <- carry-mismatch
# %% doctor
powers = lax.fori_loop(0, 3, collect, [])  # <- carry-mismatch
# %% check
assert [float(each) for each in powers] == [1.0, 2.0, 4.0]
