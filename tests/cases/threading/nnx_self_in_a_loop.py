# /// case
# today = "TraceContextError"
# needs = ["flax"]
# why = "A module's own loop body closes over self."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx

class Repeater(nnx.Module):
    def __init__(self):
        self.passes = nnx.Variable(jnp.array(0))

    def once(self, x):
        self.passes[...] += 1  # <- tracer-leak
        return x * 2

    def __call__(self, x):
        return jax.lax.fori_loop(0, 3, lambda i, x: self.once(x), x)  # <- tracer-leak

repeater = Repeater()
# %% doctor
y = nnx.jit(lambda module, x: module(x))(repeater, 1.0)
# %% check
assert float(y) == 8.0 and int(repeater.passes[...]) == 3
