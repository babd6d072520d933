# /// case
# today = "TypeError"
# why = "The number of keys is traced."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def keys(key, count):
    return jax.random.split(key, count)  # <- concretization
# %% doctor
out = keys(jax.random.key(0), 3)
# %% check
assert out.shape == (3,)
