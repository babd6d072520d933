# /// case
# today = "silent"
# needs = ["flax"]
# why = "Flax derives the mask from the key that it is given, which never changes."
# ///
# %%
import jax, jax.numpy as jnp
import flax.linen as nn

@jax.jit
def thin(batch, key):
    return nn.Dropout(0.5, deterministic=False).apply({}, batch, rngs={"dropout": key})
# %% doctor
key, data = jax.random.key(0), jnp.ones((3, 64))
kept = [thin(batch, key) for batch in data]  # <- key-reuse
# %% check
assert (kept[0] != kept[1]).any()
