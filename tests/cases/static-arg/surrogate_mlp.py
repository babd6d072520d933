# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/1127"
# today = "TypeError"
# why = "An equinox MLP has its activation functions among its leaves, which jax.jit cannot trace; it cannot be static either, since it holds arrays. Use eqx.filter_jit."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp

surrogate = eqx.nn.MLP(2, 1, width_size=3, depth=1, activation=jnp.tanh, key=jax.random.key(3))

@jax.jit  # <- static-arg
def predict(net, designs):  # <- static-arg
    return jax.vmap(net)(designs)[:, 0]
# %% doctor
designs = jnp.array([[0.1, 0.9], [2.0, -1.0], [-0.5, 0.0]])
drag = predict(surrogate, designs)
# %% check
import numpy as np
_a, _b = surrogate.layers
_want = np.tanh(np.asarray(designs) @ np.asarray(_a.weight).T + np.asarray(_a.bias)) @ np.asarray(_b.weight).T + np.asarray(_b.bias)
assert drag.shape == (3,) and np.allclose(drag, _want[:, 0], atol=1e-5)
