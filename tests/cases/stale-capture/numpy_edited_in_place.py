# /// case
# today = "silent"
# why = "The mask is edited after it was built into the program."
# ///
# %% doctor
import jax, numpy as np

mask = np.ones(3, "float32")

@jax.jit
def masked_total(x):
    return (x * mask).sum()  # <- stale-capture

before = masked_total(np.arange(3.0))
mask[2] = 0
after = masked_total(np.arange(3.0))
# %% check
assert after == 1
