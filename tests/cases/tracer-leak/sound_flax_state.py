# /// case
# today = "clean"
# needs = ["flax"]
# why = "A merged copy, a module given to eval_shape, returned state and a lifted cell."
# ///
# %% doctor
import flax.linen as nn
import jax, jax.numpy as jnp
from flax import nnx

x = jnp.arange(6.0).reshape(3, 2)
graph, params, rest = nnx.split(nnx.BatchNorm(2, rngs=nnx.Rngs(0)), nnx.Param, ...)

def loss(params):
    norm = nnx.merge(graph, params, rest, copy=True)
    return norm(x).sum(), nnx.state(norm, nnx.BatchStat)

grads, statistics = jax.grad(loss, has_aux=True)(params)

norm = nnx.BatchNorm(2, rngs=nnx.Rngs(0))
shape = nnx.eval_shape(lambda norm: norm(x), norm).shape

@jax.jit
def normalize(norm, x):
    return norm(x), nnx.state(norm)

y, state = normalize(norm, x)
nnx.update(norm, state)

class Unrolled(nn.Module):
    @nn.compact
    def __call__(self, xs):
        cell = nn.scan(nn.GRUCell, variable_broadcast="params", split_rngs={"params": False})(3)
        return cell(jnp.zeros(3), xs)[1]

ys, variables = Unrolled().init_with_output(jax.random.key(0), x)
# %% check
assert statistics["mean"][0] > 0 and norm.mean[0] > 0 and shape == (3, 2) and ys.shape == (3, 3)
