# /// case
# today = "TypeError"
# why = "One branch gives None where the other gives a correction."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

@jax.jit
def clamp(x):
    return lax.cond(x.max() > 1, lambda: (x / x.max(), x - x / x.max()), lambda: (x, None))  # <- branch-mismatch
# %% doctor
kept, removed = clamp(jnp.array([0.5, 0.25]))
# %% check
assert kept.tolist() == [0.5, 0.25] and removed.tolist() == [0.0, 0.0]
