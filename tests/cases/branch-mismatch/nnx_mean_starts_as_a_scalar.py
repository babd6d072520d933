# /// case
# needs = ["flax"]
# today = "TypeError"
# patch = false
# why = "One branch, through a method, stores a mean for each feature in a scalar variable."
# ///
# %%
import jax.numpy as jnp
from flax import nnx
class Centre(nnx.Module):
    def __init__(self, features):
        self.mean = nnx.BatchStat(jnp.zeros(()))  # <- branch-mismatch
    def track(self, rows):
        self.mean.value = (self.mean.value + rows.mean(0)) / 2
@nnx.jit
def observe(centre, rows, learning):
    nnx.cond(learning, lambda c: c.track(rows), lambda c: None, centre)
centre = Centre(2)
# %% doctor
observe(centre, jnp.array([[2.0, 4.0]]), True)
# %% check
assert centre.mean[...].tolist() == [1, 2]
