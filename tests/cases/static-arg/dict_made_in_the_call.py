# /// case
# today = "ValueError"
# why = "The options are built with dict() in the call itself."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnames="options")  # <- static-arg
def total(x, options):
    return x.sum(axis=options["axis"])
# %% doctor
rows = total(jnp.ones((2, 3)), dict(axis=1))  # <- static-arg
# %% check
assert rows.tolist() == [3, 3]
