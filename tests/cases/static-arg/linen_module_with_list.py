# /// case
# today = "ValueError"
# needs = ["flax"]
# why = "A linen module hashes its fields, and its widths are a list."
# ///
# %%
from typing import Sequence
import flax.linen as nn
import jax, jax.numpy as jnp

class Tower(nn.Module):
    widths: Sequence[int]

    @nn.compact
    def __call__(self, x):
        for width in self.widths:
            x = nn.Dense(width, kernel_init=nn.initializers.ones)(x)
        return x

def run(module, variables, x):
    return module.apply(variables, x)

tower = Tower([2, 1])  # <- static-arg
variables = {"params": {f"Dense_{i}": {"kernel": jnp.ones(s), "bias": jnp.zeros(s[1])} for i, s in enumerate([(1, 2), (2, 1)])}}
# %% doctor
y = jax.jit(run, static_argnums=0)(tower, variables, jnp.ones(1))
# %% check
assert y.tolist() == [2.0]
