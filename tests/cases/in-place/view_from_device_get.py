# /// case
# today = "ValueError"
# why = "The result of `device_get` is assigned to."
# ///
# %%
import jax, jax.numpy as jnp

scores = jnp.ones(3)
# %% doctor
host = jax.device_get(scores)  # <- in-place
host[0] = 0.0
# %% check
assert host.tolist() == [0, 1, 1]
