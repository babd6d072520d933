# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/keras-team/keras/issues/21364"
# today = "TypeError"
# why = "The bridge wants the NNX class and its arguments, and builds the module itself; given an instance, it calls the instance as a constructor. Pass the class."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Tare(nnx.Module):
    def __init__(self, pans, *, rngs):
        self.empty = nnx.Param(jnp.full(pans, 0.25))

    def __call__(self, gross):
        return gross - self.empty[...]

gross = jnp.array([1.25, 3.25])
# %% doctor
scales = nnx.bridge.ToLinen(Tare(2, rngs=nnx.Rngs(0)))  # <- library-use
variables = scales.init(jax.random.key(0), gross)
net_weight = scales.apply(variables, gross)
# %% check
assert net_weight.tolist() == [1.0, 3.0]
