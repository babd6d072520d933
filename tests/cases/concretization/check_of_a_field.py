# /// case
# needs = ["flax"]
# today = "TracerBoolConversionError"
# why = "The checked value is a field of a pytree."
# ///
# %%
import jax, jax.numpy as jnp
from flax import struct

@struct.dataclass
class P:
    mass: jax.Array

@jax.jit
def acc(p, f):
    if p.mass <= 0:  # <- concretization
        raise ValueError(f"bad mass {p.mass}")
    return f / p.mass
# %% doctor
o = acc(P(jnp.array(2.0)), 4.0)
# %% check
assert o == 2
