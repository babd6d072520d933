# /// case
# today = "TypeError"
# why = "checkpoint traces the activation, which is passed by keyword."
# ///
# %% doctor
import jax, jax.numpy as jnp

@jax.checkpoint  # <- static-arg
def layer(x, squash):
    return squash(2 * x)

y = layer(jnp.array(-1.0), squash=jnp.abs)
# %% check
assert y == 2
