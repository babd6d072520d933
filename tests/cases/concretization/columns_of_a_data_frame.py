# /// case
# needs = ["pandas"]
# today = "TracerArrayConversionError"
# why = "pandas does the arithmetic with its columns, and asks for the traced values as NumPy arrays."
# ///
# %%
import jax
import jax.numpy as jnp
import pandas as pd

sales = pd.DataFrame({"price": [1.0, 2.0], "units": [3.0, 5.0]})

def misfit(line):
    error = sales["price"] * line[0] + line[1] - sales.units  # <- concretization
    return jnp.mean(error**2)
# %% doctor
slope = jax.jit(jax.grad(misfit))(jnp.zeros(2))
# %% check
assert slope.tolist() == [-13, -8]
