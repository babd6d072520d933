# /// case
# today = "TypeError"
# needs = ["equinox"]
# why = "Both jit and the gradient inside it meet the module's function."
# ///
# %%
import equinox as eqx, jax, jax.numpy as jnp

net = eqx.nn.Sequential([eqx.nn.Linear(1, 1, key=jax.random.key(0)), eqx.nn.Lambda(jnp.tanh)])

def loss(net, x):
    return net(x).sum()

@jax.jit  # <- static-arg
def slopes(net, x):
    return jax.grad(loss)(net, x)
# %% doctor
g = slopes(net, jnp.zeros(1))
# %% check
assert g.layers[0].weight == 0 and g.layers[0].bias > 0
