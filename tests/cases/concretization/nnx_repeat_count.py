# /// case
# needs = ["flax"]
# today = "TracerIntegerConversionError"
# why = "A count given to nnx.jit is used by range."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Doubler(nnx.Module):
    def __call__(self, x, times):
        for _ in range(times):  # <- concretization
            x = 2 * x
        return x

@nnx.jit
def run(model, x, times):
    return model(x, times)
# %% doctor
out = run(Doubler(), jnp.ones(1), 3)
# %% check
assert out.tolist() == [8.0]
