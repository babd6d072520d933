# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/3814"
# today = "silent"
# patch = true
# why = "fori_loop caches the trace of its body, which read settings.temperature once. Carry the temperature or close over it afresh."
# ///
# %%
from types import SimpleNamespace
import jax.numpy as jnp
from jax import lax, nn

settings = SimpleNamespace(temperature=4.0, sweeps=3)
coupling = jnp.array([[0.0, 1.0], [1.0, 0.0]])

def sweep(i, spins):
    field = coupling @ spins + 0.5
    return jnp.tanh(field / settings.temperature)  # <- stale-capture

def relax(spins):
    return lax.fori_loop(0, settings.sweeps, sweep, spins)  # <- stale-capture
# %% doctor
spins = jnp.zeros(2)
magnetisation = []
for stage in range(4):
    spins = relax(spins)
    magnetisation.append(float(spins.mean()))
    settings.temperature /= 2  # <- stale-capture
# %% check
assert magnetisation[0] < 0.2 and 0.35 < magnetisation[1] < 0.5 and magnetisation[-1] > 0.99
