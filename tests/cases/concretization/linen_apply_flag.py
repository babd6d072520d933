# /// case
# needs = ["flax"]
# today = "TracerBoolConversionError"
# why = "A library's function is jitted, and hands a traced flag to Dropout."
# ///
# %%
import jax, jax.numpy as jnp
import flax.linen as nn

class Net(nn.Module):
    @nn.compact
    def __call__(self, x, frozen):
        return nn.Dropout(0.5)(x, deterministic=frozen)  # <- concretization

forward = jax.jit(Net().apply)
# %% doctor
out = forward({}, jnp.ones(3), frozen=True)
# %% check
assert out.tolist() == [1.0, 1.0, 1.0]
