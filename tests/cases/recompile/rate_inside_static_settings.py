# /// case
# patch = false
# today = "silent"
# why = "The decaying rate is one field of the static settings."
# ///
# %%
import jax, jax.numpy as jnp, dataclasses
from functools import partial
traces = []
@dataclasses.dataclass(frozen=True)
class Cfg:
    lr: float
    depth: int = 2
@partial(jax.jit, static_argnames="cfg")  # <- recompile
def update(w, cfg):
    traces.append(1)
    return w - cfg.lr * w
w = jnp.ones(2)
# %% doctor
for i in range(10):
    w = update(w, Cfg(lr=0.1 * 0.9**i))  # <- recompile
# %% check
assert len(traces) == 1
