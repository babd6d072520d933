# /// case
# today = "silent"
# why = "A softmax written out overflows on large scores."
# ///
# %%
import jax
import jax.numpy as jnp

def attend(scores, values):
    weights = jnp.exp(scores)
    weights = weights / jnp.sum(weights, axis=-1, keepdims=True)  # <- autodiff
    return jnp.sum(weights * values)
# %% doctor
slope = jax.grad(attend)(jnp.array([[100.0, 100.0]]), jnp.array([0.0, 1.0]))
# %% check
assert jnp.allclose(slope, jnp.array([[-0.25, 0.25]]))
