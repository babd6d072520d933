# /// case
# today = "TypeError"
# needs = ["flax"]
# why = "nnx.jit traces a string as jax.jit does."
# ///
# %% doctor
import jax.numpy as jnp
from flax import nnx

class Scale(nnx.Module):
    def __init__(self):
        self.by = nnx.Param(jnp.array(3.0))

@nnx.jit  # <- static-arg
def apply(model, x, reduce):
    return getattr(jnp, reduce)(model.by * x)

y = apply(Scale(), jnp.ones(2), "sum")
# %% check
assert y == 6
