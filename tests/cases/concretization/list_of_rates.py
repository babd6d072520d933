# /// case
# today = "TracerIntegerConversionError"
# why = "A list of numbers is indexed by a scan's counter."
# ///
# %%
import jax, jax.numpy as jnp

RATES = [0.5, 0.25, 2.0]

def grow(total, year):
    return total * RATES[year], None  # <- concretization
# %% doctor
out, _ = jax.lax.scan(grow, 4.0, jnp.arange(3))
# %% check
assert out == 1
