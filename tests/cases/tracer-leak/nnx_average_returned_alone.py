# /// case
# today = "silent"
# needs = ["flax"]
# why = "The new average is the result, but the module keeps the old one."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Ema(nnx.Module):
    def __init__(self): self.mean = nnx.Variable(jnp.zeros(()))
    def __call__(self, x):
        self.mean[...] = 0.5 * (self.mean[...] + x)  # <- tracer-leak
        return self.mean[...]

@jax.jit  # <- tracer-leak
def smooth(ema, x):
    return ema(x)
# %% doctor
ema = Ema()
out = [smooth(ema, 4.) for _ in range(2)]
# %% check
assert out[1] == 3
