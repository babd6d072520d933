# /// case
# needs = ["flax"]
# today = "TypeError"
# why = "nnx.grad is not told of the auxiliary data."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Gain(nnx.Module):
    def __init__(self):
        self.gain = nnx.Param(jnp.array(3.0))

def cost(model):
    return model.gain[...] ** 2, 1.0
# %% doctor
grads, extra = nnx.grad(cost)(Gain())  # <- autodiff
# %% check
assert jax.tree.leaves(grads) == [6] and extra == 1
