# /// case
# today = "ConcretizationTypeError"
# why = "math functions and float() are applied in two functions."
# ///
# %%
import jax, jax.numpy as jnp
import math

def radius(x, y):
    return math.sqrt(x * x + y * y)  # <- concretization

def signal(x):
    return math.log(radius(x, 4.0), 5) + float(x) * math.sqrt(4)
# %% doctor
slope = jax.grad(signal)(3.0)
# %% check
assert abs(slope - (3 / 25 / math.log(5) + 2)) < 1e-5
