# /// case
# today = "TracerArrayConversionError"
# why = "odeint traces its function, so the slopes that it logs are tracers."
# ///
# %%
import jax.numpy as jnp, numpy as np
from jax.experimental.ode import odeint

slopes = []

def cool(heat, time):
    slope = -0.5 * heat
    slopes.append(slope)  # <- tracer-leak
    return slope

path = odeint(cool, 8.0, jnp.array([0.0, 1.0]))
# %% doctor
first = np.asarray(slopes[0])
# %% check
assert first == -4.0
