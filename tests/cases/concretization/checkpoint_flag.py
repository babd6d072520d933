# /// case
# today = "TracerBoolConversionError"
# why = "A flag is traced by checkpoint, and its outcomes differ in shape."
# ///
# %%
import jax, jax.numpy as jnp

@jax.checkpoint
def head(x, pooled):
    return x.sum() if pooled else x  # <- concretization
# %% doctor
out = head(jnp.ones(3), True)
# %% check
assert out.shape == () and out == 3
