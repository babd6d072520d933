# /// case
# needs = ["flax"]
# today = "TypeError"
# why = "The carry is given to the class that nn.scan made."
# ///
# %%
import jax, jax.numpy as jnp
import flax.linen as nn
# %% doctor
class Sum(nn.Module):
    def __call__(self, total, row):
        return total + row, None
Scanned = nn.scan(Sum, variable_broadcast="params", split_rngs={"params": False})
class Outer(nn.Module):
    @nn.compact
    def __call__(self, rows):
        return Scanned()(jnp.zeros(()), rows)[0]  # <- carry-mismatch
total = Outer().apply({}, jnp.ones((3, 2)))
# %% check
assert total.tolist() == [3, 3]
