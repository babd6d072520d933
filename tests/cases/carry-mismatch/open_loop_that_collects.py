# /// case
# today = "TypeError"
# why = "A while_loop appends to a list in its carry until the values are small."
# ///
# %%
import jax
from jax import lax

def halve(state):
    x, seen = state
    return x / 2, seen + [x]  # <- carry-mismatch
# %% doctor
x, seen = lax.while_loop(lambda s: s[0] > 1, halve, (8.0, []))  # <- carry-mismatch
# %% check
assert [float(each) for each in seen] == [8.0, 4.0, 2.0]
