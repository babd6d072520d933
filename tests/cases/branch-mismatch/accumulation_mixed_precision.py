# /// case
# needs = []
# source = "https://github.com/google-deepmind/optax/pull/1039"
# today = "TypeError"
# patch = true
# why = "The emitting branch returns float32 updates made from the accumulator, while the waiting branch returns zeros shaped like the bfloat16 parameters. Give both one dtype."
# ///
# %%
import jax
import jax.numpy as jnp

EVERY = 2

@jax.jit
def micro_step(params, pending, grads, count):
    pending = jax.tree.map(lambda p, g: p + g.astype(jnp.float32), pending, grads)

    def emit():
        updates = jax.tree.map(lambda p: -0.5 * p / EVERY, pending)  # <- branch-mismatch
        return updates, jax.tree.map(jnp.zeros_like, pending)

    def wait():
        return jax.tree.map(jnp.zeros_like, params), pending  # <- branch-mismatch

    updates, left = jax.lax.cond(count % EVERY == 0, emit, wait)  # <- branch-mismatch
    return jax.tree.map(lambda w, u: (w + u).astype(w.dtype), params, updates), left

params = {"kernel": jnp.full((2, 2), 4.0, jnp.bfloat16), "bias": jnp.zeros(2, jnp.bfloat16)}
pending = jax.tree.map(lambda w: jnp.zeros(w.shape, jnp.float32), params)
# %% doctor
for count in (1, 2, 3):
    grads = jax.tree.map(lambda w: jnp.full_like(w, count), params)
    params, pending = micro_step(params, pending, grads, count)
# %% check
assert params["kernel"].dtype == jnp.bfloat16 and pending["bias"].dtype == jnp.float32
assert float(params["kernel"][0, 0]) == 3.25 and float(params["bias"][1]) == -0.75
assert pending["bias"].tolist() == [3.0, 3.0]
