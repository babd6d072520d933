# /// case
# today = "TypeError"
# why = "The output has the carry's type, but the two are not swapped."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def accumulate(total, row):
    return total + row, total
final, _ = jax.lax.scan(accumulate, 0.0, jnp.ones((3, 2)))  # <- carry-mismatch
# %% check
assert final.tolist() == [3, 3]
