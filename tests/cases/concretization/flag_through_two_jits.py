# /// case
# today = "TracerBoolConversionError"
# why = "The flag crosses two jits, and must be static on both."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def scale(x, flatten):
    if flatten:  # <- concretization
        return x.ravel()
    return x

@jax.jit
def run(x, flat):
    return scale(2 * x, flat)
# %% doctor
shapes = [run(jnp.ones((2, 2)), flat).shape for flat in (True, False)]
# %% check
assert shapes == [(4,), (2, 2)]
