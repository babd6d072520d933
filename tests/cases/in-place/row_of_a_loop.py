# /// case
# today = "TypeError"
# patch = false
# why = "Rebinding the loop's variable would change nothing."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
grid = jnp.ones((2, 2))
for row in grid:
    row[0] = 0  # <- in-place
# %% check
assert grid.tolist() == [[0, 1], [0, 1]]
