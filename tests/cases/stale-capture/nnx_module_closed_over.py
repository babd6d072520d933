# /// case
# today = "silent"
# needs = ["flax"]
# why = "The user's module is updated after a closure over it was compiled."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Scale(nnx.Module):
    def __init__(self):
        self.w = nnx.Param(jnp.ones(2))

    def __call__(self, x):
        return x * self.w[...]

net = Scale()

@jax.jit
def infer(x):
    return net(x)  # <- stale-capture
# %% doctor
first = infer(1.0)
nnx.update(net, jax.tree.map(lambda w: w * 3, nnx.state(net)))
second = infer(1.0)
# %% check
assert second.tolist() == [3, 3]
