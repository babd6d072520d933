# /// case
# today = "TracerBoolConversionError"
# why = "The test only spares a selection that would keep everything."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def mean_product(a, b):
    wild = a > 100
    if jnp.any(wild):  # <- concretization
        a = a[~wild]
        b = b[~wild]
    return (a * b).mean()
# %% doctor
found = mean_product(jnp.array([1.0, 500.0, 3.0]), jnp.array([2.0, 2.0, 4.0]))
# %% check
assert found == 7
