# /// case
# needs = ["pandas"]
# today = "clean"
# why = "The column is a NumPy array by the time that it meets the traced value."
# ///
# %%
import jax
import jax.numpy as jnp
import pandas as pd

prices = pd.Series([1.0, 2.0])
# %% doctor
slope = jax.grad(lambda scale: jnp.sum(scale * prices.to_numpy()))(1.0)
# %% check
assert slope == 3
