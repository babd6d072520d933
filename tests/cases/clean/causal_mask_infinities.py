# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Minus infinity hides later positions from the softmax. Every row keeps one finite score, so weights and gradients are finite."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jax.random.normal(jax.random.key(0), (5, 4))
mask = jnp.where(jnp.tri(5, dtype=bool), 0.0, -jnp.inf)

def loss_fn(w, x, mask):
    weights = jax.nn.softmax(x @ w @ x.T / 2 + mask)
    return jnp.mean((weights @ x) ** 2), weights
# %% doctor
(loss, weights), grads = jax.jit(jax.value_and_grad(loss_fn, has_aux=True))(jnp.eye(4), x, mask)
# %% check
assert np.isfinite(loss) and np.isfinite(grads).all() and np.abs(grads).max() > 0
assert not np.triu(weights, 1).any()
np.testing.assert_allclose(weights.sum(1), np.ones(5), atol=1e-5)
