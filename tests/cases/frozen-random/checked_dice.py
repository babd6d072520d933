# /// case
# today = "silent"
# why = "A checked function is compiled like any other."
# ///
# %%
import random
import jax
from jax.experimental.checkify import checkify

@jax.jit
@checkify
def throw(bonus):
    return bonus + random.random()  # <- frozen-random
# %% doctor
totals = [float(throw(1.0)[1]) for _ in range(3)]
# %% check
assert len(set(totals)) == 3
