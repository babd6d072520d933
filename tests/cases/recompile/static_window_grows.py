# /// case
# patch = false
# today = "silent"
# why = "The static step number is also a slice's end, so each step is a program of its own."
# ///
# %%
import jax, numpy as np

traces = []

def seen_so_far(series, step):
    traces.append(1)
    return series[:step].sum()

seen_so_far = jax.jit(seen_so_far, static_argnums=1)  # <- recompile
# %% doctor
totals = [seen_so_far(np.ones(12), step) for step in range(1, 12)]
# %% check
assert len(traces) == 1
