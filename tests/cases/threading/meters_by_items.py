# /// case
# today = "silent"
# why = "The objects are reached through a dict's items."
# ///
# %%
import jax, jax.numpy as jnp

class Meter:
    def __init__(self): self.total = 0.0
    def update(self, x):
        self.total += x  # <- tracer-leak
meters = {"a": Meter(), "b": Meter()}

@jax.jit
def step(vals):
    for name, m in meters.items():
        m.update(vals[name])
    return vals["a"]
# %% doctor
for _ in range(2): step({"a": 1., "b": 2.})
# %% check
assert meters["b"].total == 4
