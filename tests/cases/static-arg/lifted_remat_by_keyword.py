# /// case
# today = "ValueError"
# needs = ["flax"]
# why = "nn.remat finds static arguments only by position."
# ///
# %%
import flax.linen as nn
import jax.numpy as jnp

class Gate(nn.Module):
    def __call__(self, x, scale=2.0, closed=False):
        return 0 * x if closed else scale * x

class Stack(nn.Module):
    def setup(self):
        self.gate = nn.remat(Gate, static_argnums=(3,))()

    def __call__(self, x):
        return self.gate(x) + self.gate(x, closed=True)  # <- static-arg
# %% doctor
y = Stack().apply({}, jnp.ones(1))
# %% check
assert y.tolist() == [2.0]
