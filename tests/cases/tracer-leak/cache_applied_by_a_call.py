# /// case
# today = "UnexpectedTracerError"
# why = "The cache is put around the function later, under another name."
# ///
# %%
import functools
import jax, jax.numpy as jnp

def build_mask(size):
    return jnp.tri(size)

mask = functools.cache(build_mask)  # <- tracer-leak
# %% doctor
masked = jax.jit(lambda scores: scores * mask(len(scores)))(jnp.ones((2, 2)))
allowed = mask(2).sum()
# %% check
assert allowed == 3
