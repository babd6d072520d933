# /// case
# today = "clean"
# why = "The object is made inside the trace and dies with it."
# ///
# %% doctor
import jax

class Tank:
    def __init__(self):
        self.level = 0.0
        self.me = self

    def fill(self, litres):
        self.level = self.level + litres

@jax.jit
def fill_twice(litres):
    tank = Tank()
    tank.fill(litres)
    tank.fill(litres)
    return tank.level

level = fill_twice(2.0)
# %% check
assert float(level) == 4.0
