# /// case
# today = "UnexpectedTracerError"
# needs = ["flax"]
# why = "The layer is first called in the loop's body."
# ///
# %%
import jax, jax.numpy as jnp, flax.linen as nn

class M(nn.Module):
    def setup(self):
        self.f = nn.Dense(4)
    def __call__(self, x):
        def body(c):
            return c[0] + 1, jnp.tanh(self.f(c[1]))  # <- tracer-leak
        return jax.lax.while_loop(lambda c: c[0] < 3, body, (0, x))[1]  # <- tracer-leak
# %% doctor
p = M().init(jax.random.key(0), jnp.ones(4))
y = M().apply(p, -jnp.ones(4))
# %% check
assert y.shape == (4,)
