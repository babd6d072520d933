# /// case
# today = "TracerBoolConversionError"
# why = "Nothing is miscounted: the size is rightly static, and the flag was simply left out."
# ///
# %% doctor
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnums=1)  # <- concretization
def head(x, size, flip):  # <- concretization
    return x[:size][::-1] if flip else x[:size]  # <- concretization

y = head(jnp.arange(3), 2, True)
# %% check
assert y.tolist() == [1, 0]
