# /// case
# set = "casebook"
# source = "https://github.com/HIPS/autograd/issues/246"
# today = "ConcretizationTypeError"
# why = "exp was imported from math, which calls float() on the value being differentiated; the math.sqrt of a constant is harmless. Use jnp.exp (stop_gradient would give a wrong slope)."
# ///
# %%
from math import exp, sqrt, pi  # <- concretization
import jax

GAS = 8.314

def rate(temperature, barrier=2000.0):
    prefactor = temperature / sqrt(2 * pi)
    return prefactor * exp(-barrier / (GAS * temperature))  # <- concretization

at_room = rate(300.0)
# %% doctor
slope = jax.grad(rate)(300.0)
# %% check
import math
u = 2000.0 / (8.314 * 300.0)
assert abs(float(slope) - math.exp(-u) * (1 + u) / math.sqrt(2 * math.pi)) < 1e-5
