# /// case
# needs = ["flax"]
# today = "ValueError"
# why = "nn.remat is given a position past the end of the module's call."
# ///
# %%
import flax.linen as nn
import jax, jax.numpy as jnp

class Gate(nn.Module):
    def __call__(self, x, closed):
        return 0 * x if closed else x

Saved = nn.remat(Gate, static_argnums=(3,))  # <- static-arg
# %% doctor
class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        return Saved()(x, True)

y = Net().apply({}, jnp.ones(2))
# %% check
assert y.tolist() == [0, 0]
