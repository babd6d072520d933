# /// case
# today = "TypeError"
# why = "The declared size is needed too, so this is an omission and no miscount."
# ///
# %%
import jax
import jax.numpy as jnp
from functools import partial

@partial(jax.jit, static_argnums=0)
def board(rows, columns):
    return jnp.zeros((rows, columns))  # <- concretization
# %% doctor
cells = board(2, 3)
# %% check
assert cells.shape == (2, 3)
