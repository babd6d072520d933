# /// case
# today = "silent"
# why = "Both views get the same choice on the same data, so they are equal."
# ///
# %%
import jax.numpy as jnp
from jax import random

def rolled(k, signal):
    return jnp.roll(signal, random.randint(k, (), 0, 1000))

def views(k, signal):
    return rolled(k, signal), rolled(k, signal)  # <- key-reuse
# %% doctor
one, other = views(random.key(0), jnp.arange(1000))
# %% check
assert one[0] != other[0]
