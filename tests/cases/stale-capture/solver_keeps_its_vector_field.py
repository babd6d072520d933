# /// case
# today = "silent"
# why = "odeint traces a function once, with the first value of the global."
# ///
# %%
import jax.numpy as jnp
from jax.experimental.ode import odeint

def climb(height, time):
    return speeds[0] + 0 * height  # <- stale-capture
# %% doctor
heights = []
for speeds in (jnp.ones(2), 3 * jnp.ones(2)):
    heights.append(round(float(odeint(climb, 0.0, jnp.array([0.0, 1.0]))[1]), 3))
# %% check
assert heights == [1.0, 3.0]
