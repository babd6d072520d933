# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/213"
# today = "TypeError"
# scorer_only = "It is slow."
# why = "The network returns shape (1,), not a scalar, and grad is taken of it. Squeeze the output (or use out_size='scalar')."
# ///
# %%
import jax, jax.numpy as jnp
import equinox as eqx

net = eqx.nn.MLP(2, 1, 8, 1, activation=jnp.tanh, key=jax.random.key(0))  # <- autodiff

def potential(position):
    return net(position) + 0.5 * jnp.sum(position ** 2)  # <- autodiff
# %% doctor
positions = jnp.array([[0.1, 0.2], [1.0, -0.5], [-0.7, 0.3]])
forces = -jax.vmap(jax.grad(potential))(positions)  # <- autodiff
# %% check
import numpy as np
first, last = net.layers
X, W = np.asarray(positions), np.asarray(first.weight)
h = np.tanh(X @ W.T + np.asarray(first.bias))
assert forces.shape == (3, 2)
np.testing.assert_allclose(forces, -(((1 - h ** 2) * np.asarray(last.weight).ravel()) @ W + X), atol=1e-5)
