# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/pull/24818"
# today = "UnexpectedTracerError"
# patch = true
# why = "The lru_cache is first filled during a trace, so it hands a dead tracer to the next one. Drop the cache or build the window with NumPy."
# ///
# %%
import functools
import jax
import jax.numpy as jnp

@functools.lru_cache(maxsize=8)  # <- tracer-leak
def taper(width):  # <- tracer-leak
    return 0.5 - 0.5 * jnp.cos(2 * jnp.pi * jnp.arange(width) / width)  # <- tracer-leak

@jax.jit
def frame_energy(frames):
    return jnp.sum((frames * taper(frames.shape[-1])) ** 2, axis=-1)
# %%
short_clip = frame_energy(jnp.ones((2, 4)))
# %% doctor
long_clip = frame_energy(2 * jnp.ones((3, 4)))
# %% check
import numpy as np
assert np.allclose(short_clip, [1.5] * 2) and np.allclose(long_clip, [6.0] * 3)
