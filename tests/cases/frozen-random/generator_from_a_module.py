# /// case
# today = "silent"
# why = "The generator is imported from the user's module, and a helper of the mapped function draws."
# ///
# %% file shared.py
import numpy as np

dice = np.random.default_rng(3)
# %% doctor
import jax, jax.numpy as jnp
from shared import dice

def gust():
    return dice.uniform(-1.0, 1.0)  # <- frozen-random

def drift(position):
    return position + gust()

moved = jax.vmap(drift)(jnp.zeros(4))
# %% check
assert len(set(moved.tolist())) == 4
