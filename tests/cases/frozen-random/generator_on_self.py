# /// case
# today = "silent"
# why = "The method's own RandomState picks one batch for ever."
# ///
# %% doctor
from functools import partial
import jax, numpy as np

DATA = np.arange(1000.0)

class Sampler:
    def __init__(self):
        self.state = np.random.RandomState(1)

    @partial(jax.jit, static_argnums=0)
    def batch_mean(self, scale):
        rows = self.state.choice(len(DATA), 4, replace=False)  # <- frozen-random
        return scale * DATA[rows].mean()

sampler = Sampler()
means = [float(sampler.batch_mean(1.0)) for _ in range(3)]
# %% check
assert len(set(means)) == 3
