# /// case
# needs = ["flax"]
# today = "TypeError"
# patch = false
# why = "Only one branch gives the module its `peak`."
# ///
# %%
import jax.numpy as jnp
from flax import nnx
class Probe(nnx.Module):
    def __init__(self):
        self.limit = nnx.Variable(jnp.array(2.0))
def remember(p, signal):
    p.peak = nnx.Variable(signal.max())  # <- branch-mismatch
probe = Probe()
# %% doctor
signal = jnp.array([1.0, 3.0])
nnx.cond(signal.max() > probe.limit[...], remember, lambda p, signal: None, probe, signal)
# %% check
assert probe.peak[...] == 3
