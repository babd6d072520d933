# /// case
# today = "UnexpectedTracerError | JaxTransformError"
# needs = ["flax"]
# why = "The body of a raw scan makes its layer."
# ///
# %%
import jax, jax.numpy as jnp
from flax import linen

class Accumulate(linen.Module):
    @linen.compact
    def __call__(self, xs):
        def cell(h, x):
            h = h + linen.Dense(1, use_bias=False, kernel_init=linen.initializers.ones)(x)  # <- tracer-leak
            return h, h
        _, hs = jax.lax.scan(cell, jnp.zeros(1), xs)  # <- tracer-leak
        return hs
# %% doctor
xs = jnp.ones((3, 2))
variables = Accumulate().init(jax.random.key(0), xs)
hs = Accumulate().apply(variables, xs)
# %% check
assert hs.ravel().tolist() == [2.0, 4.0, 6.0] and len(jax.tree.leaves(variables)) == 1
