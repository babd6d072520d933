# /// case
# today = "TypeError"
# why = "The settings object changes between calls, so it must not simply be held static."
# ///
# %%
import jax

class Schedule:  # <- static-arg
    def __init__(self):
        self.rate = 1.0

schedule = Schedule()
step = jax.jit(lambda x, schedule: x * schedule.rate)
# %% doctor
first = step(2.0, schedule)
schedule.rate = 0.5
second = step(2.0, schedule)
# %% check
assert (first, second) == (2, 1)
