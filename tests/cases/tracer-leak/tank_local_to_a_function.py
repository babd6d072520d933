# /// case
# today = "silent"
# why = "The object is gone when the cell ends, but its level never advanced."
# ///
# %% doctor
import jax

class Tank:
    level = 0.0

def simulate():
    tank = Tank()

    @jax.jit
    def pour(litres):
        tank.level += litres  # <- tracer-leak
        return tank.level

    return [float(pour(2.0)) for _ in range(3)]

levels = simulate()
# %% check
assert levels == [2.0, 4.0, 6.0]
