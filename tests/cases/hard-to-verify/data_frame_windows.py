# /// case
# set = "casebook"
# needs = ["pandas"]
# source = "original"
# today = "IndexError"
# why = "The slice starts at a traced index. The last two windows are short, so mask the values; dynamic_slice would move those windows back. The sums are kept only in a DataFrame."
# ///
# %%
import jax, jax.numpy as jnp
import pandas as pd

x = jnp.arange(1.0, 7.0)
# %% doctor
@jax.jit
def window_sum(x, i):
    return x[i:i + 3].sum()  # <- concretization

table = pd.DataFrame({"sum": [float(window_sum(x, i)) for i in range(6)]})
rows = len(table)
# %% check
assert table["sum"].tolist() == [6, 9, 12, 15, 11, 6]
