# /// case
# today = "silent"
# why = "A confident prediction rounds to one, and the log of its complement is taken."
# ///
# %%
import jax
import jax.numpy as jnp

def sigmoid(z):
    return 1 / (1 + jnp.exp(-z))
def bce(w, x, y):
    p = sigmoid(x * w)
    return -jnp.mean(y * jnp.log(p) + (1 - y) * jnp.log(1 - p))  # <- autodiff
# %% doctor
g = jax.grad(bce)(1.0, jnp.array([40., -1.]), jnp.array([1., 0.]))
# %% check
assert jnp.allclose(g, -0.5 * jax.nn.sigmoid(-1.))
