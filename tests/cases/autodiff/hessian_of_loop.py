# /// case
# today = "ValueError | TypeError"
# why = "A second derivative meets a while_loop."
# ///
# %%
import jax, jax.numpy as jnp

def grow(x):
    return jax.lax.while_loop(lambda v: v < 9, lambda v: v * v, x)  # <- autodiff
# %% doctor
curvature = jax.hessian(grow)(2.0)
# %% check
assert curvature == 48
