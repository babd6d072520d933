# /// case
# today = "clean"
# why = "Python may branch and loop on shapes, static flags and values under grad alone."
# ///
# %%
import jax, jax.numpy as jnp
from functools import partial

@partial(jax.jit, static_argnames="halve")
def fold(x, halve):
    for _ in range(x.ndim):
        x = x[: len(x) // 2] if halve and x.size > 1 else x
    return x
# %% doctor
out = fold(jnp.ones(4), True)
slope = jax.grad(lambda x: max(x, 0.0) if x < 5 else 2 * x)(1.0)
# %% check
assert out.shape == (2,) and slope == 1
