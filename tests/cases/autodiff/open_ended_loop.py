# /// case
# today = "ValueError"
# why = "The loop has no limit, so only forward mode passes it."
# ///
# %%
import jax, jax.numpy as jnp

def grow(x):
    return jax.lax.while_loop(lambda v: v < 9, lambda v: 2 * v, x)  # <- autodiff
# %% doctor
value, slope = jax.jit(jax.value_and_grad(grow))(1.0)
# %% check
assert (value, slope) == (16, 16)
