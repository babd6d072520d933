# /// case
# today = "silent | UnexpectedTracerError"
# why = "Once the weight advances, the compiled predict must not keep the first one."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
from functools import partial

class Lin:
    def __init__(self): self.w = 0.0
    @partial(jax.jit, static_argnums=0)
    def predict(self, x): return self.w * x
    @partial(jax.jit, static_argnums=0)
    def update(self, x, y):
        self.w = self.w - 0.5 * (self.w * x - y) * x  # <- tracer-leak
# %% doctor
m = Lin()
out = []
for _ in range(2):
    m.update(1., 4.); out.append(m.predict(1.))
# %% check
assert out == [2, 3]
