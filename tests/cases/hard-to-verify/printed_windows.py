# /// case
# set = "casebook"
# source = "original"
# today = "IndexError"
# why = "The slice starts at a traced index. The last two windows are short, so mask the values; dynamic_slice would move those windows back. The sums are only printed."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jnp.arange(1.0, 7.0)
# %% doctor
@jax.jit
def window_sum(x, i):
    return x[i:i + 3].sum()  # <- concretization

for i in range(6):
    print(f"window {i}: {window_sum(x, i):.2f}")
# %% check
assert [float(window_sum(x, i)) for i in range(6)] == [6, 9, 12, 15, 11, 6]
