# /// case
# today = "TypeError"
# why = "A Python number picks a pooling, and each pooling has a size of its own."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

poolings = [lambda v: v, lambda v: v.reshape(-1, 2).mean(1), lambda v: v.reshape(-1, 4).mean(1)]  # <- branch-mismatch

def pool(level, signal):
    return lax.switch(level, poolings, signal)  # <- branch-mismatch
# %% doctor
coarse = pool(1, jnp.arange(8.0))
# %% check
assert coarse.tolist() == [0.5, 2.5, 4.5, 6.5]
