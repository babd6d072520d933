# /// case
# today = "silent"
# why = "default_rng() is random only once, when the function is traced."
# ///
# %% doctor
import jax
from numpy.random import default_rng

@jax.jit
def dither(x):
    source = default_rng()
    return x + source.random(x.shape)  # <- frozen-random

out = [float(dither(0.0)) for _ in range(3)]
# %% check
assert len(set(out)) == 3
