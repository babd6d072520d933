# /// case
# needs = ["equinox"]
# source = "https://github.com/google-deepmind/dm-haiku/issues/513"
# today = "TypeError"
# patch = true
# why = "The module holds an integer index array, so jax.grad refuses it. Use eqx.filter_value_and_grad."
# ///
# %%
import equinox as eqx
import jax
import jax.numpy as jnp

class PermutedScale(eqx.Module):
    log_scale: jax.Array
    order: jax.Array

    def __init__(self, dim):
        self.log_scale = jnp.zeros(dim)
        self.order = jnp.arange(dim)[::-1]  # <- autodiff

    def __call__(self, x):
        return x[self.order] * jnp.exp(self.log_scale), self.log_scale.sum()

@jax.value_and_grad  # <- autodiff
def nll(flow, batch):
    z, log_det = jax.vmap(flow)(batch)
    return jnp.mean(0.5 * (z**2).sum(-1) - log_det)

@eqx.filter_jit
def step(flow, batch):
    loss, grads = nll(flow, batch)  # <- autodiff
    return eqx.apply_updates(flow, jax.tree.map(lambda g: -0.2 * g, grads)), loss
# %% doctor
flow = PermutedScale(2)
data = jnp.array([[2.0, 0.5], [-2.0, -0.5]])
for _ in range(40):
    flow, loss = step(flow, data)
# %% check
assert flow.order.tolist() == [1, 0] and jnp.allclose(jnp.exp(flow.log_scale), jnp.array([2.0, 0.5]), atol=1e-2)
