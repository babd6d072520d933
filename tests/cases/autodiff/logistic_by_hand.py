# /// case
# today = "silent"
# why = "A logistic function written out overflows far on its low side."
# ///
# %%
import jax
import jax.numpy as jnp

def response(dose):
    return jnp.sum(1 / (1 + jnp.exp(-dose)))  # <- autodiff
# %% doctor
slope = jax.grad(response)(jnp.array([-120.0, 0.0]))
# %% check
assert jnp.allclose(slope, jnp.array([0.0, 0.25]))
