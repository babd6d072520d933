# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "The last layer starts at zero on purpose, so the first gradient of the layer before it is zero. It is not zero from the second step on."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jax.random.normal(jax.random.key(0), (32, 3))
y = jnp.sin(x[:, 0])
start = {"hidden": 0.5 * jax.random.normal(jax.random.key(1), (3, 8)), "last": jnp.zeros(8)}

def loss_fn(params):
    return jnp.mean((jnp.tanh(x @ params["hidden"]) @ params["last"] - y) ** 2)

@jax.jit
def step(params):
    grads = jax.grad(loss_fn)(params)
    return jax.tree.map(lambda p, g: p - 0.1 * g, params, grads), jnp.abs(grads["hidden"]).max()
# %% doctor
params, sizes = start, []
for _ in range(50):
    params, size = step(params)
    sizes.append(size)
# %% check
assert sizes[0] == 0 and sizes[1] > 0 and loss_fn(params) < 0.2 * loss_fn(start)
