# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "NumPy's draw is made once, when the checked function is traced, so all measurements are equal. Pass a fresh key to each call."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from jax.experimental import checkify

def measure(level):
    checkify.check(level > 0, "the level must be positive")
    return level + np.random.normal()  # <- frozen-random

checked = jax.jit(checkify.checkify(measure))
# %% doctor
readings = []
for i in range(40):
    error, reading = checked(5.0)
    error.throw()
    readings.append(float(reading))
# %% check
assert len(set(readings)) > 35 and abs(np.mean(readings) - 5) < 0.8 and 0.4 < np.std(readings) < 1.7
