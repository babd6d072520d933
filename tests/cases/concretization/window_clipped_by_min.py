# /// case
# today = "TracerBoolConversionError"
# why = "Once `min` takes a traced value, the slice that it bounds needs a mask too."
# ///
# %%
import jax
import jax.numpy as jnp
@jax.jit
def ahead(rain, day):
    stop = min(day + 2, len(rain))  # <- concretization
    return rain[day:stop].sum()
# %% doctor
totals = [float(ahead(jnp.array([1.0, 2.0, 4.0]), day)) for day in range(3)]
# %% check
assert totals == [3, 6, 4]
