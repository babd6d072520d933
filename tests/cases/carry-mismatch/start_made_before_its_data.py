# /// case
# today = "TypeError"
# why = "The start is made before the rows exist, so it takes their shape at the loop."
# ///
# %%
import jax
import jax.numpy as jnp
empty = 0.0  # <- carry-mismatch
# %% doctor
rows = jnp.cumsum(jnp.ones((3, 2)), axis=0).T
total, _ = jax.lax.scan(lambda total, row: (total + row, None), empty, rows)
# %% check
assert total.tolist() == [2, 4, 6]
