# /// case
# today = "silent"
# why = "The mapped function closes over one key."
# ///
# %% doctor
import jax, jax.numpy as jnp

key = jax.random.key(0)
noisy = jax.vmap(lambda row: row + jax.random.normal(key, row.shape))(jnp.zeros((3, 4)))  # <- key-reuse
# %% check
assert (noisy[0] != noisy[1]).any()
