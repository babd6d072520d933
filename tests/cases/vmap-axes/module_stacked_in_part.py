# /// case
# needs = ["flax"]
# today = "ValueError"
# patch = false
# why = "The members' weights are stacked, and the cached offset is shared."
# ///
# %%
import jax.numpy as jnp
from flax import nnx

class Committee(nnx.Module):
    def __init__(self):
        self.votes = nnx.Param(jnp.array([1.0, 2.0, 3.0]))
        self.offset = nnx.Cache(jnp.ones(2))

def opinion(member):
    return member.votes[...] + member.offset[...].sum()
# %% doctor
opinions = nnx.vmap(opinion)(Committee())  # <- vmap-axes
# %% check
assert opinions.tolist() == [3, 4, 5]
