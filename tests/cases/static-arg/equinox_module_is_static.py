# /// case
# needs = ["equinox"]
# today = "ValueError"
# why = "The whole module is declared static to get its activation past jit, and its weights have no hash."
# ///
# %%
from functools import partial
import equinox as eqx
import jax, jax.numpy as jnp

net = eqx.nn.MLP(2, 1, 2, 1, key=jax.random.key(0))

@partial(jax.jit, static_argnums=0)  # <- static-arg
def predict(net, x):
    return net(x)
# %% doctor
y = predict(net, jnp.ones(2))
# %% check
assert jnp.allclose(y, net(jnp.ones(2)))
