# /// case
# today = "silent"
# why = "The exponential overflows."
# ///
# %%
import jax, jax.numpy as jnp

def penalty(margin):
    return jnp.log(1 + jnp.exp(margin))  # <- autodiff
# %% doctor
slope = jax.grad(penalty)(200.0)
# %% check
assert slope == 1
