# /// case
# set = "casebook"
# needs = ["flax>=0.12"]
# source = "original"
# today = "ValueError"
# why = "Since Flax 0.12 a module cannot keep its layers in a plain list. Use nnx.List."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from flax import nnx

class Net(nnx.Module):
    def __init__(self, rngs):
        self.blocks = [nnx.Linear(2, 2, rngs=rngs) for _ in range(2)]  # <- library-use

    def __call__(self, x):
        for block in self.blocks:
            x = block(x)
        return x
# %% doctor
net = Net(nnx.Rngs(0))
out = net(jnp.ones(2))
# %% check
assert len(jax.tree.leaves(nnx.state(net, nnx.Param))) == 4
first, second = (np.asarray(block.kernel[...]) for block in net.blocks)
np.testing.assert_allclose(out, np.ones(2) @ first @ second, atol=1e-5)
