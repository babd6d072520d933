# /// case
# today = "silent"
# why = "The second part of the split is never read."
# ///
# %%
import jax

@jax.jit
def masks(key):
    row_key, column_key = jax.random.split(key)
    rows = jax.random.bernoulli(row_key, 0.5, (64,))
    columns = jax.random.bernoulli(row_key, 0.5, (64,))  # <- key-reuse
    return rows, columns
# %% doctor
rows, columns = masks(jax.random.key(0))
# %% check
assert (rows != columns).any()
