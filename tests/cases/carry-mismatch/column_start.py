# /// case
# today = "TypeError"
# why = "A column meets a vector, and a square start would hide that."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
totals, _ = jax.lax.scan(lambda t, row: (t + row, None), jnp.zeros((2, 1)), jnp.ones((3, 2)))  # <- carry-mismatch
# %% check
assert totals.tolist() == [3, 3]
