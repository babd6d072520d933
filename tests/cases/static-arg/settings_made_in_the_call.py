# /// case
# today = "ValueError"
# why = "The settings exist only in the call, and hold a list of lists."
# ///
# %%
from typing import NamedTuple
import jax, jax.numpy as jnp

class Frame(NamedTuple):
    widths: tuple
    mode: str

pad = jax.jit(lambda x, frame: jnp.pad(x, frame.widths, frame.mode), static_argnums=1)
# %% doctor
framed = pad(jnp.ones((1, 1)), Frame([[1, 1], [0, 2]], "edge"))  # <- static-arg
# %% check
assert framed.shape == (3, 3)
