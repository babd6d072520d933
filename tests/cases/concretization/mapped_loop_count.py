# /// case
# today = "TracerIntegerConversionError"
# why = "The count differs per element, so it cannot be static."
# ///
# %%
import jax, jax.numpy as jnp

def compound(years):
    total = 1.0
    for year in range(years):  # <- concretization
        total = total * 2 + year
    return total
# %% doctor
out = jax.vmap(compound)(jnp.array([1, 3]))
# %% check
assert out.tolist() == [2.0, 12.0]
