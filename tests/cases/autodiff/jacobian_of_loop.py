# /// case
# today = "ValueError"
# why = "jacrev meets a while_loop."
# ///
# %%
import jax, jax.numpy as jnp

def grow(x):
    return jax.lax.while_loop(lambda v: v < 9, lambda v: v * v, x)  # <- autodiff
# %% doctor
slope = jax.jacrev(grow)(2.0)
# %% check
assert slope == 32
