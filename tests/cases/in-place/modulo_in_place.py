# /// case
# today = "TypeError"
# why = "The operator has no `.at[]` method."
# ///
# %%
import jax, jax.numpy as jnp

angles = jnp.array([7, 9])
# %% doctor
angles[1] %= 4  # <- in-place
# %% check
assert angles.tolist() == [7, 1]
