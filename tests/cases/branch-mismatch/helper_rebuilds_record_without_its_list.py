# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "`rebase` stores a bare array where the record that enters the cond holds a list of arrays. The branch that passes the record through is right. Store the list."
# ///
# %%
from typing import NamedTuple
import jax, jax.numpy as jnp

class Baseline(NamedTuple):
    level: jax.Array
    pieces: list

def start(signal):
    return Baseline(signal.mean(), [signal * 2])

def rebase(signal):
    doubled = signal * 2
    pieces = [doubled]
    return Baseline(signal.mean(), doubled)  # <- branch-mismatch

@jax.jit
def track(tick, signal, baseline):
    return jax.lax.cond(
        tick % 3 == 0,
        lambda: rebase(signal),
        lambda: baseline,
    )
# %% doctor
baseline = start(jnp.ones(4))
for tick in range(1, 5):
    baseline = track(tick, jnp.full(4, float(tick)), baseline)
# %% check
assert float(baseline.level) == 3.0 and baseline.pieces[0].tolist() == [6.0] * 4
