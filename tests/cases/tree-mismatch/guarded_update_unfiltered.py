# /// case
# set = "casebook"
# needs = ["equinox", "optax"]
# source = "https://github.com/patrick-kidger/equinox/issues/590"
# today = "ValueError"
# why = "The optimiser's state was made from the arrays alone, but update is given the whole module, functions included. Filter it there too."
# ///
# %%
import jax, jax.numpy as jnp, equinox as eqx, optax
from typing import Callable

class Dimmer(eqx.Module):
    knob: jax.Array
    curve: Callable

dimmer = Dimmer(jnp.array([1.0, 2.0]), jax.nn.softplus)
rule = optax.apply_if_finite(optax.lamb(0.05), 3)
memory = rule.init(eqx.filter(dimmer, eqx.is_array))

def glare(dimmer):
    return jnp.sum((dimmer.curve(dimmer.knob) - 1.0) ** 2)
# %% doctor
@eqx.filter_jit
def turn(dimmer, memory):
    slopes = eqx.filter_grad(glare)(dimmer)
    change, memory = rule.update(slopes, memory, dimmer)  # <- tree-mismatch
    return eqx.apply_updates(dimmer, change), memory

for _ in range(100):
    dimmer, memory = turn(dimmer, memory)
# %% check
assert glare(dimmer) < 0.02
