# /// case
# today = "TypeError"
# why = "One pooling leaves out the axis that the others reduce along."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

@jax.jit
def summarise(mode, tokens):
    return lax.switch(
        mode,
        [
            lambda t: t.mean(axis=1),
            lambda t: t.max(),  # <- branch-mismatch
            lambda t: t.sum(axis=1),
        ],
        tokens,
    )
# %% doctor
peaks = summarise(1, jnp.arange(6.0).reshape(2, 3))
# %% check
assert peaks.tolist() == [2.0, 5.0]
