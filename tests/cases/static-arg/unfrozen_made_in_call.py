# /// case
# today = "ValueError"
# why = "The dataclass is made in the call itself, and is not frozen."
# ///
# %% doctor
from dataclasses import dataclass
import jax, jax.numpy as jnp

@dataclass(order=True)  # <- static-arg
class Crop:
    size: int

crop = jax.jit(lambda x, how: x[: how.size], static_argnames="how")
y = crop(jnp.arange(4), Crop(2))
# %% check
assert y.tolist() == [0, 1]
