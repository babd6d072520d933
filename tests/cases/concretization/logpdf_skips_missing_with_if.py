# /// case
# needs = []
# source = "https://github.com/wesselb/stheno/issues/21"
# today = "TracerBoolConversionError"
# patch = true
# why = "The likelihood asks Python whether any traced reading is missing and then drops those rows. Mask them with jnp.where instead."
# ///
# %%
import jax
import jax.numpy as jnp

def log_density(level, readings):
    present = ~jnp.isnan(readings)
    if not present.all():  # <- concretization
        readings = readings[present]  # <- concretization
    return -0.5 * jnp.sum((readings - level) ** 2)

readings = jnp.array([1.0, jnp.nan, 5.0])
print(log_density(0.0, readings))
# %% doctor
value, slope = jax.jit(jax.value_and_grad(log_density))(2.0, readings)
# %% check
assert float(value) == -5.0 and float(slope) == 2.0
