# /// case
# today = "silent"
# why = "Only one of the three calls of `update` is the tracker's."
# ///
# %%
import collections
import jax

class Tracker:
    best = 0.0

    def update(self, score):
        self.best = jax.numpy.maximum(self.best, score)  # <- tracer-leak

tracker = Tracker()

def report(table, counts, score):
    table.update({"score": score})
    counts.update("a")
    return table

@jax.jit
def judge(score):
    tracker.update(score)
    return report({}, collections.Counter(), score)
# %% doctor
tables = [judge(score) for score in (3.0, 1.0)]
# %% check
assert tracker.best == 3.0 and tables[1] == {"score": 1.0}
