# /// case
# today = "silent"
# why = "The loop stores to the object on every turn, but never to its key."
# ///
# %%
from jax import random

class Walker:
    def __init__(self):
        self.source, self.place = random.key(0), 0.0

    def wander(self):
        path = []
        for _ in range(3):
            self.place = self.place + random.normal(self.source)  # <- key-reuse
            path.append(float(self.place))
        return path
# %% doctor
path = Walker().wander()
# %% check
assert abs(path[1] - 2 * path[0]) > 1e-3
