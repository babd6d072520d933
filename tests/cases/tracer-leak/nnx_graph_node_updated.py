# /// case
# today = "clean"
# needs = ["flax"]
# why = "nnx.jit carries out the updates of a module that is not a pytree."
# ///
# %% doctor
import jax.numpy as jnp
from flax import nnx

class Gauge(nnx.Module, pytree=False):
    def __init__(self):
        self.reading = jnp.ones(())

@nnx.jit
def amplify(gauge):
    gauge.reading *= 3

gauge = Gauge()
amplify(gauge)
amplify(gauge)
# %% check
assert float(gauge.reading) == 9
