# /// case
# today = "TypeError"
# why = "Neither an enum's member nor a dtype can be traced."
# ///
# %%
import enum, jax, jax.numpy as jnp
class Mode(enum.Enum):
    UP = 1
    DOWN = 2
@jax.jit  # <- static-arg
def rounded(x, mode, dtype=jnp.float32):
    return (jnp.ceil(x) if mode is Mode.UP else jnp.floor(x)).astype(dtype)
# %% doctor
y = rounded(1.5, Mode.UP, dtype=jnp.int32)
# %% check
assert y == 2 and y.dtype == jnp.int32
