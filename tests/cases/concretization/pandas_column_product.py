# /// case
# set = "casebook"
# needs = ["pandas"]
# source = "original"
# today = "TracerArrayConversionError"
# why = "x is a pandas Series, so pandas does the product and asks for the traced slope as a NumPy array. Pass x.to_numpy()."
# ///
# %%
import jax, jax.numpy as jnp
import pandas as pd

x = pd.Series([1.0, 2.0, 3.0])  # <- concretization

def total(b):
    return jnp.sum(b * x)  # <- concretization
# %% doctor
slope = jax.grad(total)(1.0)
# %% check
assert float(slope) == 6.0
