# /// case
# today = "TypeError"
# why = "No array at hand is as long as the differences, so only the body can give the start its shape."
# ///
# %%
import jax
import jax.numpy as jnp
def add(total, row):
    return total + jnp.diff(row), None

def rises(rows):
    return jax.lax.scan(add, 0.0, rows)[0]  # <- carry-mismatch
# %% doctor
found = rises(jnp.arange(6.0).reshape(2, 3))
# %% check
assert found.tolist() == [2, 2] and rises(jnp.ones((2, 6))).shape == (5,)
