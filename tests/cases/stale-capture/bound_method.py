# /// case
# today = "silent"
# why = "The compiled method keeps the weights that it saw first."
# ///
# %%
import jax, jax.numpy as jnp

class Line:
    def __init__(self):
        self.w = jnp.ones(2)
        self.predict = jax.jit(self._predict)

    def _predict(self, x):
        return x @ self.w  # <- stale-capture

    def grow(self):
        self.w = self.w * 2
# %% doctor
line, x = Line(), jnp.ones(2)
first = line.predict(x)
line.grow()
second = line.predict(x)
# %% check
assert second == 4
