# /// case
# today = "clean"
# why = "The cache is filled outside the trace."
# ///
# %% doctor
from functools import lru_cache
import jax, jax.numpy as jnp

@lru_cache(maxsize=None)
def window(size):
    return jnp.linspace(0.0, 1.0, size)

window(3)
tapered = jax.jit(lambda x: x * window(x.shape[-1]))(jnp.ones(3))
# %% check
assert tapered.tolist() == [0, 0.5, 1]
