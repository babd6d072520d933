# /// case
# today = "clean"
# why = "Every example gets all keys on purpose, and picks its own."
# ///
# %%
import jax
import jax.numpy as jnp
# %% doctor
keys = jax.random.split(jax.random.key(0), 3)
draws = jax.vmap(lambda i, keys: jax.random.normal(keys[i]), (0, None))(jnp.arange(3), keys)
# %% check
assert len(set(draws.tolist())) == 3
