# /// case
# today = "UnexpectedTracerError"
# why = "The cached window is first built under jit."
# ///
# %%
from functools import lru_cache
import jax, jax.numpy as jnp

@lru_cache(maxsize=None)  # <- tracer-leak
def window(size):
    return jnp.linspace(0.0, 1.0, size)  # <- tracer-leak

taper = jax.jit(lambda x: x * window(x.shape[-1]))
first = taper(jnp.ones(3))
# %% doctor
second = taper(jnp.ones((2, 3)))
# %% check
assert first.tolist() == second[1].tolist() == [0, 0.5, 1]
