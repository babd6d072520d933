# /// case
# today = "silent"
# why = "One vehicle stands still, where its heading has no slope."
# ///
# %%
import jax
import jax.numpy as jnp

def turning(velocity):
    heading = jnp.arctan2(velocity[:, 1], velocity[:, 0])  # <- autodiff
    return jnp.sum(heading)
# %% doctor
slope = jax.grad(turning)(jnp.array([[0.0, 0.0], [2.0, 0.0]]))
# %% check
assert jnp.isfinite(slope).all() and jnp.allclose(slope[1], jnp.array([0.0, 0.5]))
