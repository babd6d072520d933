# /// case
# today = "silent"
# why = "The callable object has no name of its own."
# ///
# %%
import jax, numpy as np

class Static:
    def __call__(self, signal):
        return signal + np.random.uniform()  # <- frozen-random
# %% doctor
channel = jax.jit(Static())
received = [float(channel(0.0)) for _ in range(3)]
# %% check
assert len(set(received)) == 3
