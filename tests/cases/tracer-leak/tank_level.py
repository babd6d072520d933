# /// case
# today = "silent"
# why = "The level is advanced on self under jit."
# ///
# %%
import jax, jax.numpy as jnp

class Tank:
    def __init__(self):
        self.level = jnp.zeros(())

    def fill(self, litres):
        self.level = self.level + litres  # <- tracer-leak
        return self.level > 4
# %% doctor
tank = Tank()
pour = jax.jit(tank.fill)
full = [bool(pour(2.0)) for _ in range(3)]
# %% check
assert full == [False, False, True] and float(tank.level) == 6.0
