# /// case
# today = "silent"
# why = "A Python counter feeds the result, and advances once."
# ///
# %% doctor
import jax

class Annealer:
    def __init__(self):
        self.ticks = 0

    def cool(self, heat):
        self.ticks += 1  # <- tracer-leak
        return heat / self.ticks

annealer = Annealer()
cool = jax.jit(annealer.cool)
heats = [float(cool(6.0)) for _ in range(3)]
# %% check
assert heats == [6, 3, 2]
