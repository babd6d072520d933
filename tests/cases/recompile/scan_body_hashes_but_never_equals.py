# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/14743"
# today = "silent"
# patch = true
# why = "The scan body is a new object on each pass, with a hash but no __eq__, so scan traces it again every time. Define __eq__, or build it once."
# ///
# %%
import jax
import jax.numpy as jnp

seen = {"traces": 0}

class Smoother:  # <- recompile
    def __init__(self, keep):
        self.keep = keep

    def __hash__(self):  # <- recompile
        return hash(self.keep)

    def __call__(self, level, reading):
        seen["traces"] += 1
        level = self.keep * level + (1 - self.keep) * reading
        return level, level
# %% doctor
finals = []
for day in range(10):
    readings = jnp.full(3, 8.0 * day, dtype=jnp.float32)
    last, _ = jax.lax.scan(Smoother(0.5), jnp.zeros(()), readings)  # <- recompile
    finals.append(float(last))
# %% check
assert finals == [7.0 * day for day in range(10)] and 1 <= seen["traces"] <= 3
