# /// case
# set = "casebook"
# source = "https://github.com/PlasmaControl/DESC/pull/310"
# today = "silent"
# flow = "on"
# why = "self is static and hashed by identity, so the compiled method keeps the target it saw first. Pass the attribute as an argument, or make the class a pytree."
# ///
# %% file objectives.py
from functools import partial
import jax
import jax.numpy as jnp

class VolumeObjective:
    def __init__(self, target):
        self.target = jnp.asarray(target)

    @partial(jax.jit, static_argnums=(0,))  # <- stale-capture
    def residual(self, sides):
        return jnp.prod(sides) - self.target  # <- stale-capture
# %%
import jax.numpy as jnp
from objectives import VolumeObjective

objective = VolumeObjective(20.0)
box = jnp.array([2.0, 3.0, 4.0])
before = float(objective.residual(box))
# %% doctor
objective.target = jnp.asarray(25.0)  # <- stale-capture
after = float(objective.residual(box))
# %% check
assert (before, after) == (4.0, -1.0)
