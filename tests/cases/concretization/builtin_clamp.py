# /// case
# today = "TracerBoolConversionError"
# why = "min and max compare traced values."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def clamp(x, limit):
    low = max(x, -limit)  # <- concretization
    return min(low, limit)
# %% doctor
out = [float(clamp(x, 2.0)) for x in (-5.0, 1.0, 9.0)]
# %% check
assert out == [-2.0, 1.0, 2.0]
