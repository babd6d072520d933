# /// case
# today = "silent"
# why = "Every image gets the same noise."
# ///
# %%
import jax, jax.numpy as jnp

def corrupt(image, key):
    return image + jax.random.normal(key, image.shape)  # <- key-reuse
# %% doctor
noisy = jax.vmap(corrupt, in_axes=(0, None))(jnp.zeros((3, 4)), jax.random.key(0))
# %% check
assert (noisy[0] != noisy[1]).any()
