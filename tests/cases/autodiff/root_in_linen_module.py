# /// case
# needs = ["flax"]
# today = "silent"
# why = "The square root lies in a module that is reached through apply."
# ///
# %%
import jax, jax.numpy as jnp
import flax.linen as nn

class Length(nn.Module):
    @nn.compact
    def __call__(self, x):
        centre = self.param("centre", nn.initializers.zeros, (2,))
        return jnp.sqrt(((x - centre) ** 2).sum(-1))  # <- autodiff

model, batch = Length(), jnp.array([[0.0, 0.0], [3.0, 0.0]])
variables = {"params": {"centre": jnp.zeros(2)}}
# %% doctor
grads = jax.grad(lambda v: model.apply(v, batch).sum())(variables)
# %% check
assert grads["params"]["centre"].tolist() == [-1, 0]
