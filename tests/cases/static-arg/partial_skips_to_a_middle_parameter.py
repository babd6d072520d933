# /// case
# today = "ValueError"
# why = "partial binds the width to the first parameter, so the row lands in the static one in the middle."
# ///
# %%
import jax
import jax.numpy as jnp
from functools import partial
@partial(jax.jit, static_argnums=1)
def head(a, b, c):
    return a[:b] * c
# %% doctor
row = jnp.arange(4.0)
first = partial(head, 2)(row, 3.0)  # <- static-arg
# %% check
assert first.tolist() == [0, 3]
