# /// case
# set = "casebook"
# needs = ["flax"]
# source = "original"
# today = "ValueError"
# why = "The Dropout layer is given no random stream, when it is made or when it is called. Pass rngs=rngs."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from flax import nnx

class Net(nnx.Module):
    def __init__(self, rngs):
        self.linear = nnx.Linear(2, 200, rngs=rngs)
        self.drop = nnx.Dropout(0.5)  # <- library-use

    def __call__(self, x):
        return self.drop(self.linear(x))  # <- library-use

forward = nnx.jit(lambda net, x: net(x))
# %% doctor
net = Net(nnx.Rngs(0))
first, second = (forward(net, jnp.ones(2)) for _ in range(2))
# %% check
kept = np.asarray(first) != 0
assert 0.3 < kept.mean() < 0.7 and (kept != (np.asarray(second) != 0)).any()
np.testing.assert_allclose(np.asarray(first)[kept], 2 * np.asarray(net.linear(jnp.ones(2)))[kept], atol=1e-5)
