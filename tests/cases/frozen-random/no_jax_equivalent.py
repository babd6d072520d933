# /// case
# today = "silent"
# why = "The draw has no plain equivalent, so it moves outside."
# ///
# %% doctor
import jax, numpy as np

@jax.jit
def heading(x):
    return x + np.random.vonmises(0.0, 1.0)  # <- frozen-random

out = [float(heading(0.0)) for _ in range(3)]
# %% check
assert len(set(out)) == 3
