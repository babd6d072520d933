# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "The checked function was compiled with a gain of 1 and keeps it after the global changes. Pass the gain as an argument."
# ///
# %%
import jax, jax.numpy as jnp
from jax.experimental import checkify

def amplify(x):
    checkify.check(x > 0, "the signal must be positive")
    return x * gain  # <- stale-capture

checked = jax.jit(checkify.checkify(amplify))
# %% doctor
gain = 1.0
_, before = checked(3.0)
gain = 2.0  # <- stale-capture
_, after = checked(3.0)
# %% check
assert (float(before), float(after)) == (3.0, 6.0)
