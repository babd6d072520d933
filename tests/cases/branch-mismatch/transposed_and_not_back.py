# /// case
# today = "TypeError"
# why = "One branch leaves its result with the axes exchanged."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

@jax.jit
def centre(table):
    return lax.cond(table.sum() > 0, lambda t: t.T - t.mean(1), lambda t: t, table)  # <- branch-mismatch
# %% doctor
centred = centre(jnp.arange(6.0).reshape(2, 3))
# %% check
assert centred.tolist() == [[-1.0, 0.0, 1.0]] * 2
