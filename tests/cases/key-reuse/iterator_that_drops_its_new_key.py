# /// case
# today = "silent"
# why = "The loop calls `__next__`, which splits the same key each time."
# ///
# %%
from jax import random

class Rolls:
    def __init__(self, source):
        self.source = source

    def __iter__(self):
        return self

    def __next__(self):
        _, part = random.split(self.source)  # <- key-reuse
        return float(random.uniform(part))
# %% doctor
rolls = []
for roll in Rolls(random.key(0)):
    rolls.append(roll)
    if len(rolls) == 3:
        break
# %% check
assert len(set(rolls)) == 3
