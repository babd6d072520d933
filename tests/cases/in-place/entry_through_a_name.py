# /// case
# today = "TypeError"
# why = "An entry of a dict is changed through a name of its own."
# ///
# %%
import jax, jax.numpy as jnp

params = {"bias": jnp.zeros(3)}
# %% doctor
bias = params["bias"]
bias[0] = 1.0  # <- in-place
# %% check
assert params["bias"].tolist() == [1, 0, 0]
