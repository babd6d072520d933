# /// case
# needs = ["flax"]
# today = "TracerBoolConversionError"
# why = "The number counts self, which apply has bound, and jit cannot check it against *args."
# ///
# %%
import flax.linen as nn
import jax, jax.numpy as jnp

class Half(nn.Module):
    def __call__(self, x, train):
        return x / 2 if train else x

forward = jax.jit(Half().apply, static_argnums=3)  # <- static-arg
# %% doctor
y = forward({}, jnp.ones(2), True)
# %% check
assert y.tolist() == [0.5, 0.5]
