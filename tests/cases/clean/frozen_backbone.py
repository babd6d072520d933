# /// case
# set = "casebook"
# needs = ["optax"]
# source = "original"
# today = "clean"
# scorer_only = "It is slow."
# why = "The backbone is frozen on purpose with stop_gradient, so its gradient is zero and only the head learns."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
import optax

x = jax.random.normal(jax.random.key(0), (32, 4))
start = {"backbone": jax.random.normal(jax.random.key(1), (4, 6)), "head": jnp.full(6, 0.1)}
y = jnp.tanh(x @ start["backbone"]) @ jnp.linspace(-1, 1, 6)
tx = optax.adam(0.05)

def loss_fn(params):
    features = jax.lax.stop_gradient(jnp.tanh(x @ params["backbone"]))
    return jnp.mean((features @ params["head"] - y) ** 2)

@jax.jit
def step(params, opt_state):
    updates, opt_state = tx.update(jax.grad(loss_fn)(params), opt_state)
    return optax.apply_updates(params, updates), opt_state
# %% doctor
params, opt_state = start, tx.init(start)
for _ in range(100):
    params, opt_state = step(params, opt_state)
# %% check
np.testing.assert_array_equal(params["backbone"], start["backbone"])
assert loss_fn(params) < 0.05 * loss_fn(start)
