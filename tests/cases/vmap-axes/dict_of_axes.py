# /// case
# today = "TypeError"
# why = "The axes of one dict are not in a tuple."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
scaled = jax.vmap(lambda d: d["v"] * d["by"], in_axes={"v": 0, "by": None})({"v": jnp.ones(2), "by": 3.0})  # <- vmap-axes
# %% check
assert scaled.tolist() == [3, 3]
