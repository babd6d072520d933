# /// case
# today = "TypeError"
# needs = ["flax"]
# why = "The bound cell is itself the body of a raw scan."
# ///
# %%
import jax, jax.numpy as jnp, flax.linen as nn

class M(nn.Module):
    @nn.compact
    def __call__(self, xs):
        cell = nn.GRUCell(3)
        h, ys = jax.lax.scan(cell, jnp.zeros(3), xs)  # <- tracer-leak
        return ys
# %% doctor
p = M().init(jax.random.key(0), jnp.ones((5, 4)))
y = M().apply(p, jnp.ones((5, 4)))
# %% check
assert y.shape == (5, 3)
