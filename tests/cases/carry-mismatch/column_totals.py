# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "The running total, named t, starts as a scalar and becomes a row of three. Start from a row of zeros."
# ///
# %%
import jax, jax.numpy as jnp

sales = jnp.arange(12.0).reshape(4, 3)
# %% doctor
column_totals, _ = jax.lax.scan(lambda t, row: (t + row, None), 0.0, sales)  # <- carry-mismatch
# %% check
assert column_totals.tolist() == [18, 22, 26]
