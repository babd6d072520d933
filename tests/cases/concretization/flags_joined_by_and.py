# /// case
# today = "TracerBoolConversionError"
# why = "A traced count and a traced test are joined by `and`."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def charge(count, price):
    if count and price > 1:  # <- concretization
        price = price * count
    return price
# %% doctor
out = [charge(2, 3.0), charge(0, 3.0), charge(2, 0.5)]
# %% check
assert [float(v) for v in out] == [6, 3, 0.5]
