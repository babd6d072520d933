# /// case
# today = "silent"
# why = "Each turn makes a new partial for the body."
# ///
# %%
from functools import partial
import jax

traces = []

def decay(rate, i, x):
    traces.append(1)
    return rate * x
# %% doctor
x = jax.numpy.ones(())
for _ in range(8):
    x = jax.lax.fori_loop(0, 1, partial(decay, 0.5), x)  # <- recompile
# %% check
assert x == 0.5**8 and len(traces) < 3
