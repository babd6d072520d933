# /// case
# today = "silent"
# why = "Two shuffles are paired on purpose, but the noise takes their key too. The patch must keep the pair."
# ///
# %%
import jax.numpy as jnp
from jax import random

def corrupt(k, u, v):
    u = random.permutation(k, u)  # <- key-reuse
    v = random.permutation(k, v)
    return u, v, random.normal(k, (4,))  # <- key-reuse
# %% doctor
u, v, noise = corrupt(random.key(0), jnp.arange(4.0), jnp.arange(4.0) + 9)
# %% check
assert (v - u == 9).all() and (noise != random.normal(random.key(0), (4,))).all()
