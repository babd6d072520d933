# /// case
# today = "ValueError"
# why = "Each row needs a key of its own."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
rows = jnp.zeros((5, 2))
noisy = jax.vmap(lambda key, row: row + jax.random.normal(key, row.shape))(jax.random.key(0), rows)  # <- vmap-axes
# %% check
assert noisy.shape == (5, 2) and len(set(noisy[:, 0].tolist())) == 5
