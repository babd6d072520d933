# /// case
# today = "TypeError"
# why = "Both branches call one helper, so the fault is in the call that asks it for another size."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def window(signal, size):
    return signal[:size]

@jax.jit
def recent(signal):
    return lax.cond(
        signal[0] > 0,
        lambda s: window(s, 2),  # <- branch-mismatch
        lambda s: window(s, 3),
        signal,
    )
# %% doctor
kept = recent(jnp.ones(4))
# %% check
assert kept.tolist() == [1.0, 1.0, 0.0]
