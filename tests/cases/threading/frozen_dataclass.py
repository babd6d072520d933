# /// case
# today = "silent"
# why = "The field is set through object.__setattr__."
# ///
# %%
import jax, jax.numpy as jnp, dataclasses

@dataclasses.dataclass(frozen=True)
class Meter:
    total: float = 0.0
    def add(self, x):
        object.__setattr__(self, "total", self.total + x)  # <- tracer-leak
m = Meter()

@jax.jit
def step(x):
    m.add(x)
    return x * 2
# %% doctor
step(1.0); step(2.0)
# %% check
assert m.total == 3
