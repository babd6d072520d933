# /// case
# set = "casebook"
# source = "original"
# today = "IndexError"
# why = "The slice starts at a traced index. Only the last of 251 batches is short, so mask the values; dynamic_slice would count two of them twice."
# ///
# %%
import jax, jax.numpy as jnp

data = jnp.arange(1.0, 1003.0)
# %% doctor
@jax.jit
def batch_sum(data, start):
    return data[start:start + 4].sum()  # <- concretization

sums = [batch_sum(data, start) for start in range(0, len(data), 4)]
print("last", sums[-1], "total", sum(sums))
# %% check
assert len(sums) == 251 and float(sums[0]) == 10 and float(sums[-1]) == 2003
assert float(sum(sums)) == 502503
