# /// case
# today = "TracerBoolConversionError"
# needs = ["flax"]
# why = "apply takes any keyword, so the wrong static name goes unnoticed."
# ///
# %%
import flax.linen as nn
import jax, jax.numpy as jnp

class Half(nn.Module):
    def __call__(self, x, train):
        return x / 2 if train else x

half = Half()
forward = jax.jit(half.apply, static_argnames="training")  # <- static-arg
# %% doctor
y = forward({}, jnp.ones(1), train=True)
# %% check
assert y.tolist() == [0.5]
