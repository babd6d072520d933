# /// case
# today = "ValueError"
# why = "The outer of two maps has no `in_axes`."
# ///
# %%
import jax, jax.numpy as jnp

def dist(a, b):
    return jnp.sum((a - b) ** 2)
# %% doctor
D = jax.vmap(jax.vmap(dist, (None, 0)))(jnp.ones((4, 3)), jnp.ones((6, 3)))  # <- vmap-axes
# %% check
assert D.shape == (4, 6)
