# /// case
# today = "ValueError"
# why = "The sum differs from row to row."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
halves, sums = jax.vmap(lambda row: (row / 2, row.sum()), out_axes=(1, None))(jnp.ones((3, 2)))  # <- vmap-axes
# %% check
assert halves.shape == (2, 3) and sums.tolist() == [2, 2, 2]
