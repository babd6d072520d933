# /// case
# today = "TypeError"
# why = "A comma at the end of a line makes one result a tuple."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def shrink(w):
    return w * 0.5,  # <- branch-mismatch

@jax.jit
def decay(w):
    return lax.cond(w.sum() > 1, shrink, lambda w: w, w)
# %% doctor
w = decay(jnp.ones(2))
# %% check
assert w.tolist() == [0.5, 0.5]
