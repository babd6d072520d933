# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "One key flips an image and its mask on purpose, so that both flip or neither does."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def flip(key, picture):
    return jnp.where(jax.random.bernoulli(key), picture[::-1], picture)

@jax.jit
def augment(key, image, mask):
    image = flip(key, image)
    mask = flip(key, mask)
    return image, mask

pairs = [augment(key, jnp.arange(4.0), jnp.arange(4)) for key in jax.random.split(jax.random.key(11), 16)]
# %% check
assert all(image.tolist() == mask.tolist() for image, mask in pairs)
assert {int(mask[0]) for _, mask in pairs} == {0, 3}
