# /// case
# today = "clean"
# why = "A sweep uses each program often, sizes multiply in a benchmark, and one function hits its cache."
# ///
# %% doctor
import jax, numpy as np

def train(rate):
    step = jax.jit(lambda w: w * rate)
    w = np.float32(1)
    for _ in range(5):
        w = step(w)
    return w

def total(x):
    return x.sum()

results = [train(rate) for rate in (0.1, 0.2, 0.3, 0.4, 0.5)]
totals = [jax.jit(total)(np.ones(2**n)) for n in range(6)]
same = [jax.jit(total)(np.ones(1)) for n in range(6)]
