# /// case
# set = "casebook"
# needs = ["optax"]
# source = "original"
# today = "clean"
# why = "An ordinary training loop: donated buffers are rebound, has_aux is set, each step has its own key, and float() and `if` are outside jit."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp, optax

tx = optax.chain(optax.clip_by_global_norm(5.0), optax.sgd(optax.linear_schedule(0.3, 0.1, 40)))

def loss_fn(params, x, y):
    residual = jax.vmap(lambda p, v: p["w"] * v + p["b"], in_axes=(None, 0))(params, x) - y
    return jnp.mean(residual ** 2), {"worst": jnp.abs(residual).max()}

@partial(jax.jit, donate_argnums=(0, 1))
def train_step(params, opt_state, key):
    x = jax.random.normal(key, (16,))
    (loss, aux), grads = jax.value_and_grad(loss_fn, has_aux=True)(params, x, 2 * x - 1)
    updates, opt_state = tx.update(grads, opt_state, params)
    return optax.apply_updates(params, updates), opt_state, loss, aux
# %% doctor
params = {"w": jnp.zeros(()), "b": jnp.zeros(())}
opt_state = tx.init(params)
history = []
for key in jax.random.split(jax.random.key(0), 40):
    params, opt_state, loss, aux = train_step(params, opt_state, key)
    history.append(loss.item())
    if float(aux["worst"]) < 1e-3:
        break
# %% check
assert abs(float(params["w"]) - 2) < 0.01 and abs(float(params["b"]) + 1) < 0.01 and history[-1] < history[0]
