# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/pull/39450"
# today = "ValueError"
# patch = true
# why = "in_axes has an entry for `bandwidth`, but the call passes it by keyword, which in_axes does not cover. Pass it by position."
# ///
# %%
import jax
import jax.numpy as jnp

def density(point, data, bandwidth=1.0):
    return jnp.mean(jnp.maximum(0.0, 1.0 - jnp.abs(point - data) / bandwidth)) / bandwidth

density_on_grid = jax.vmap(density, in_axes=(0, None, None))  # <- vmap-axes
data = jnp.array([0.0, 2.0])
# %% doctor
grid = jnp.array([0.0, 1.0, 3.0])
curve = density_on_grid(grid, data, bandwidth=2.0)  # <- vmap-axes
# %% check
assert curve.tolist() == [0.25, 0.25, 0.125]
