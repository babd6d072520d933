# /// case
# today = "clean"
# why = "The state is put in place on entry, returned, and stored outside."
# ///
# %% doctor
import jax

class Tank:
    level = 0.0

    def fill(self, litres):
        self.level += litres

tank = Tank()

@jax.jit
def pour(level, litres):
    tank.level = level
    tank.fill(litres)
    return tank.level

for _ in range(3):
    tank.level = pour(tank.level, 2.0)
# %% check
assert float(tank.level) == 6.0
