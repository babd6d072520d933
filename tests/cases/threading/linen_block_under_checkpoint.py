# /// case
# today = "UnexpectedTracerError"
# needs = ["flax"]
# why = "The layer is made inside a raw checkpoint."
# ///
# %%
import jax, jax.numpy as jnp, flax.linen as nn

class M(nn.Module):
    @nn.compact
    def __call__(self, x):
        def block(x):
            return nn.relu(nn.Dense(2)(x))  # <- tracer-leak
        return jax.checkpoint(block)(x)  # <- tracer-leak
# %% doctor
p = M().init(jax.random.key(0), jnp.ones((3, 4)))
y = M().apply(p, jnp.ones((3, 4)))
# %% check
assert y.shape == (3, 2)
