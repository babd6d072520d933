# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/2813"
# today = "silent"
# patch = true
# why = "The static options object is compared by identity and a new, equal one is made for each frame, so each frame compiles. Give it value equality, or build it once."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

log = {"traces": 0}

class Pooling:  # <- recompile
    def __init__(self, size, kind):
        self.size = size
        self.kind = kind

@partial(jax.jit, static_argnums=1)
def pool(row, options):
    log["traces"] += 1
    blocks = row.reshape(-1, options.size)
    return blocks.max(1) if options.kind == "max" else blocks.mean(1)

def thumbnail(row):
    return pool(row, Pooling(2, "max"))  # <- recompile
# %% doctor
thumbs = [thumbnail(jnp.arange(4.0) + frame).tolist() for frame in range(10)]
# %% check
assert thumbs == [[1.0 + f, 3.0 + f] for f in range(10)] and 1 <= log["traces"] <= 2
