# /// case
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/4590"
# today = "ValueError"
# patch = false
# why = "The module's kernels are stacked but its temperature is one scalar, and in_axes=0 maps all of its state. Give the temperature the axis None with StateAxes."
# ///
# %%
import jax.numpy as jnp
from flax import nnx

class Temperature(nnx.Variable):
    pass

class Heads(nnx.Module):
    def __init__(self, count):
        self.kernel = nnx.Param(jnp.arange(count * 2.0).reshape(count, 2))
        self.temperature = Temperature(jnp.array(2.0))  # <- vmap-axes

@nnx.vmap(in_axes=(0, None))  # <- vmap-axes
def score(head, x):
    return jnp.dot(head.kernel[...], x) / head.temperature[...]
# %% doctor
heads = Heads(3)
scores = score(heads, jnp.ones(2))  # <- vmap-axes
# %% check
assert scores.tolist() == [0.5, 2.5, 4.5]
