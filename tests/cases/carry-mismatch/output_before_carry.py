# /// case
# today = "TypeError"
# why = "The body returns its output first."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def accumulate(total, row):
    new_total = total + row
    return row.max(), new_total  # <- carry-mismatch
final, peaks = jax.lax.scan(accumulate, jnp.zeros(2), jnp.ones((3, 2)))
# %% check
assert final.tolist() == [3, 3] and peaks.tolist() == [1, 1, 1]
