# /// case
# today = "silent"
# why = "The body is a new closure on every turn of a Python loop."
# ///
# %%
import jax, numpy as np

runs = []

def smooth(rate):
    level = np.float32(1)
    for _ in range(8):
        level, _ = jax.lax.scan(lambda x, _: (runs.append(1) or x * rate, None), level, length=2)  # <- recompile
    return level
# %% doctor
level = smooth(1.0)
# %% check
before = len(runs)
assert smooth(1.0) == 1 and len(runs) == before
