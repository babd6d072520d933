# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/839"
# today = "silent"
# why = "The module's dict field is mutated inside filter_jit, where the module is a rebuilt copy, so the update is lost. Return the updated module (eqx.tree_at) or use eqx.nn.State."
# ///
# %%
import equinox as eqx
import jax.numpy as jnp

class Integrator(eqx.Module):
    gain: float
    memory: dict

    def __call__(self, error):
        self.memory["sum"] = self.memory["sum"] + error  # <- tracer-leak
        return self.gain * self.memory["sum"]

@eqx.filter_jit
def control(unit, error):
    return unit(error)
# %% doctor
unit = Integrator(0.5, {"sum": jnp.array(0.0)})
commands = []
for error in jnp.array([2.0, 4.0, -1.0]):
    commands.append(float(control(unit, error)))
# %% check
assert commands == [1.0, 3.0, 2.5] and float(unit.memory["sum"]) == 5.0
