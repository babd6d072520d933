# /// case
# set = "casebook"
# needs = ["equinox", "optax"]
# source = "https://github.com/patrick-kidger/equinox/issues/69"
# today = "TypeError"
# why = "The module holds a function among its leaves, and the optimiser tries to make a moment for it. Give init only the arrays."
# ///
# %%
import jax, jax.numpy as jnp, equinox as eqx, optax
from typing import Callable

class Valve(eqx.Module):
    opening: jax.Array
    squash: Callable

    def __call__(self, pressure):
        return self.squash(self.opening) * pressure

valve = Valve(jnp.array(0.0), jax.nn.sigmoid)
rule = optax.rmsprop(0.02)
# %% doctor
moments = rule.init(valve)  # <- tree-mismatch

@eqx.filter_jit
def adjust(valve, moments):
    slopes = eqx.filter_grad(lambda v: (v(10.0) - 8.0) ** 2)(valve)
    change, moments = rule.update(slopes, moments)
    return eqx.apply_updates(valve, change), moments

for _ in range(200):
    valve, moments = adjust(valve, moments)
# %% check
assert abs(valve(10.0) - 8.0) < 0.1
