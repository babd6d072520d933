# /// case
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/5050"
# today = "TraceContextError"
# patch = true
# why = "The non-parameter state is not differentiated, so merge reuses the outer Variables and BatchNorm writes to them inside grad. Merge with copy=True and return the new statistics, or use nnx.grad."
# ///
# %%
import jax
import jax.numpy as jnp
from flax import nnx

class Probe(nnx.Module):
    def __init__(self, rngs):
        self.norm = nnx.BatchNorm(2, momentum=0.5, rngs=rngs)
        self.out = nnx.Linear(2, 1, kernel_init=nnx.initializers.ones, rngs=rngs)

    def __call__(self, x):
        return self.out(self.norm(x))

probe = Probe(nnx.Rngs(0))
graph, weights, stats = nnx.split(probe, nnx.Param, nnx.BatchStat)

def objective(weights, stats, x):
    net = nnx.merge(graph, weights, stats)  # <- tracer-leak
    error = jnp.mean((net(x) - 1.0) ** 2)  # <- tracer-leak
    return error, nnx.state(net, nnx.BatchStat)
# %% doctor
x = jnp.array([[0.0, 2.0], [4.0, 6.0]])
grads, stats = jax.grad(objective, has_aux=True)(weights, stats, x)  # <- tracer-leak
# %% check
import numpy as np
assert np.allclose(grads["out"]["bias"][...], [-2.0], atol=1e-3)
assert np.allclose(stats["norm"]["mean"][...], [1.0, 2.0])
