# /// case
# today = "silent"
# why = "The epoch is static beside self, and only computed with."
# ///
# %%
import jax, jax.numpy as jnp
from functools import partial
traces = []
class Trainer:
    @partial(jax.jit, static_argnums=(0, 2))  # <- recompile
    def step(self, w, epoch):
        traces.append(1)
        return w * 0.9 ** epoch
t = Trainer()
w = jnp.ones(2)
# %% doctor
for epoch in range(2, 12):
    w = t.step(w, epoch)
# %% check
assert len(traces) == 1
