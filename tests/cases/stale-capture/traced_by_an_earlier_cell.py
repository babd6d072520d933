# /// case
# today = "silent"
# flow = "on"
# why = "An earlier watched cell traced it, and this one changes the setting."
# ///
# %%
from types import SimpleNamespace
import jax

physics = SimpleNamespace(gravity=10.0, name="earth")

def weight(mass):
    return mass * physics.gravity  # <- stale-capture

load = jax.jit(lambda mass: 2 * weight(mass))
on_earth = load(1.0)
# %% doctor
physics.gravity = 2.0
on_moon = load(1.0)
# %% check
assert on_moon == 4
