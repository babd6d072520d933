# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/705"
# today = "clean"
# why = "eqx.nn.State is threaded in and out, and a module built under filter_vmap assigns tracers to self only in __init__ before being returned."
# ///
# %%
import equinox as eqx
import jax.numpy as jnp

class Total(eqx.Module):
    slot: eqx.nn.StateIndex

    def __init__(self):
        self.slot = eqx.nn.StateIndex(jnp.zeros(()))

    def __call__(self, x, state):
        total = state.get(self.slot) + x.sum()
        return total, state.set(self.slot, total)

class Gain(eqx.Module):
    value: jnp.ndarray

    def __init__(self, level):
        self.value = 2 * level

@eqx.filter_jit
def feed(module, gains, state):
    return module(gains.value, state)
# %% doctor
module, state = eqx.nn.make_with_state(Total)()
gains = eqx.filter_vmap(Gain)(jnp.array([1.0, 2.0]))
for _ in range(3):
    total, state = feed(module, gains, state)
# %% check
assert float(total) == 18.0 and gains.value.tolist() == [2.0, 4.0]
