# /// case
# today = "TracerBoolConversionError"
# why = "The short outcome starts at an explicit 0, and its length follows the input's."
# ///
# %%
import jax
import jax.numpy as jnp
@jax.jit
def crop(rows, key):
    return rows[0 : len(rows) - 1, :] if jax.random.uniform(key) < 2 else rows  # <- concretization
# %% doctor
kept = crop(jnp.ones((3, 1)), jax.random.key(0))
# %% check
assert kept.ravel().tolist() == [1, 1, 0] and crop(jnp.ones((5, 1)), jax.random.key(0)).sum() == 4
