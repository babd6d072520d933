# /// case
# today = "silent"
# why = "A confident wrong class underflows the softmax to zero before its log is taken."
# ///
# %%
import jax
import jax.numpy as jnp

def cross_entropy(logits, target):
    probabilities = jax.nn.softmax(logits, axis=-1)
    return -jnp.sum(target * jnp.log(probabilities))  # <- autodiff
# %% doctor
slope = jax.grad(cross_entropy)(jnp.array([150.0, 0.0]), jnp.array([0.0, 1.0]))
# %% check
assert jnp.allclose(slope, jnp.array([1.0, -1.0]))
