# /// case
# today = "ValueError"
# why = "checkpoint is told of a static third argument, and the function has two."
# ///
# %%
import jax, jax.numpy as jnp

def layer(x, clip):
    return jnp.clip(x, 0, 1) if clip else x

layer = jax.checkpoint(layer, static_argnums=(2,))  # <- static-arg
# %% doctor
y = layer(jnp.full(2, 3.0), True)
# %% check
assert y.tolist() == [1, 1]
