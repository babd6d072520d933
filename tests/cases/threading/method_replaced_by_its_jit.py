# /// case
# today = "silent"
# why = "__init__ replaces a method by its compiled form, and the method counts and sums."
# ///
# %%
import jax, jax.numpy as jnp

class Average:
    def __init__(self):
        self.total, self.count, self.traces = 0.0, 0, 0
        self.add = jax.jit(self.add)

    def add(self, x):
        self.traces += 1
        self.count += 1
        self.total += x  # <- tracer-leak
# %% doctor
average = Average()
for x in (1.0, 2.0, 6.0):
    average.add(x)
# %% check
assert float(average.total / average.count) == 3.0 and average.traces < 3
