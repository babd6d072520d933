# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "The drift is a column, so adding it to the state vector broadcasts the carry to a matrix. Make the drift one-dimensional (broadcasting the initial state would hide the fault)."
# ///
# %%
import jax.numpy as jnp
from jax import lax

feedback = jnp.array([[0.5, 0.0], [0.25, 0.5]])
drift = jnp.array([[1.0], [2.0]])  # <- carry-mismatch
# %%
def next_quarter(level, shock):
    level = feedback @ level + drift + shock  # <- carry-mismatch
    return level, level
# %% doctor
shocks = jnp.array([[0.0, 0.0], [1.0, -1.0], [0.0, 0.5]])
_, forecast = lax.scan(next_quarter, jnp.array([4.0, 0.0]), shocks)
# %% check
assert forecast.tolist() == [[3.0, 3.0], [3.5, 3.25], [2.75, 5.0]]
