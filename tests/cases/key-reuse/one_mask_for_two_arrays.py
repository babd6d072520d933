# /// case
# today = "silent"
# why = "A mask for each element is noise, and no choice that pairs two arrays."
# ///
# %%
import jax.numpy as jnp
from jax import random

def thin(k, h):
    return jnp.where(random.bernoulli(k, 0.5, h.shape), h, 0)

def branches(k, left, right):
    return thin(k, left), thin(k, right)  # <- key-reuse
# %% doctor
left, right = branches(random.key(0), jnp.ones(40), jnp.ones(40))
# %% check
assert (left != right).any()
