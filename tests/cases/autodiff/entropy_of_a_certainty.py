# /// case
# today = "silent"
# why = "One outcome has probability zero, and p * log(p) is NaN there."
# ///
# %%
import jax
import jax.numpy as jnp

def entropy(p):
    return -jnp.sum(p * jnp.log(p))  # <- autodiff
# %% doctor
value, slope = jax.value_and_grad(entropy)(jnp.array([0.0, 0.5, 0.5]))
# %% check
assert jnp.allclose(value, jnp.log(2.0)) and jnp.isfinite(slope).all()
