# /// case
# today = "ConcretizationTypeError"
# why = "The string in the entry comes from the caller."
# ///
# %%
import jax, jax.numpy as jnp

class Logger:
    def __init__(self): self.rows = []
    def scalar(self, name, value):
        self.rows.append((name, value))  # <- tracer-leak
logger = Logger()

@jax.jit
def step(w):
    logger.scalar("loss", w ** 2)
    return w / 2
# %% doctor
step(step(4.))
print([float(v) for _, v in logger.rows])
# %% check
assert [(n, float(v)) for n, v in logger.rows] == [("loss", 16), ("loss", 4)]
