# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/2887"
# today = "UnexpectedTracerError"
# why = "A linen submodule is first called, and so creates its parameters, inside a raw lax.fori_loop body. Call it once before the loop or use a lifted transform."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn

class EulerBlock(nn.Module):
    steps: int = 3

    def setup(self):
        self.field = nn.Dense(2, use_bias=False, kernel_init=nn.initializers.constant(0.5))

    def __call__(self, y):
        def advance(i, y):
            return y + self.field(y)  # <- tracer-leak
        return jax.lax.fori_loop(0, self.steps, advance, y)  # <- tracer-leak
# %% doctor
block = EulerBlock()
y0 = jnp.ones(2)
variables = block.init(jax.random.key(0), y0)
y1 = block.apply(variables, y0)
# %% check
assert y1.tolist() == [8.0, 8.0]
assert [p.tolist() for p in jax.tree.leaves(variables)] == [[[0.5, 0.5], [0.5, 0.5]]]
