# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/705"
# today = "ValueError"
# why = "The rewards are time-major, so the environments lie on axis 1, while the bootstrap values have them on axis 0. Use in_axes=(1, 0)."
# ///
# %%
import jax, jax.numpy as jnp

STEPS, ENVS = 4, 3
rewards = jnp.arange(STEPS * ENVS, dtype=jnp.float32).reshape(STEPS, ENVS)
last_value = jnp.array([16.0, 0.0, -16.0])

def episode_return(reward, bootstrap):
    discounts = 0.5 ** jnp.arange(len(reward))
    return discounts @ reward + 0.5 ** len(reward) * bootstrap
# %% doctor
returns = jax.vmap(episode_return, in_axes=(0, 0))(rewards, last_value)  # <- vmap-axes
# %% check
import numpy as np
np.testing.assert_allclose(returns, [5.125, 6.0, 6.875], atol=1e-5)
