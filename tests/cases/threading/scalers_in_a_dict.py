# /// case
# today = "silent"
# why = "The key that picks the object exists only inside a comprehension."
# ///
# %%
import jax, jax.numpy as jnp

class Norm:
    def __init__(self): self.mean = 0.0
    def __call__(self, x):
        self.mean = 0.5 * (self.mean + x)  # <- tracer-leak
        return x - self.mean
norms = {"obs": Norm(), "rew": Norm()}

@jax.jit
def prep(batch):
    return {k: norms[k](v) for k, v in batch.items()}
# %% doctor
for _ in range(2): out = prep({"obs": 4., "rew": 8.})
# %% check
assert norms["obs"].mean == 3 and norms["rew"].mean == 6
