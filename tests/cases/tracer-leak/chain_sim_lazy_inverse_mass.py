# /// case
# needs = []
# source = "original"
# today = "UnexpectedTracerError"
# patch = true
# why = "The inverse masses are computed lazily on first use, which happens inside the scanned step, so the chain keeps a tracer. Compute them in __init__, or do not cache them."
# ///
# %% file chain.py
"""A line of masses joined by springs, with fixed walls at both ends."""
from typing import NamedTuple

import jax
import jax.numpy as jnp


class Phase(NamedTuple):
    q: jax.Array
    p: jax.Array


class Chain:
    def __init__(self, masses, stiffness=1.0, quartic=0.0):
        self.masses = jnp.asarray(masses)
        self.stiffness = stiffness
        self.quartic = quartic
        self._inv_mass = None

    def __len__(self):
        return self.masses.shape[0]

    @property
    def inv_mass(self):
        if self._inv_mass is None:  # <- tracer-leak
            self._inv_mass = 1.0 / self.masses  # <- tracer-leak
        return self._inv_mass

    def stretches(self, q):
        return jnp.diff(jnp.pad(q, 1))

    def potential(self, q):
        s = self.stretches(q)
        return jnp.sum(0.5 * self.stiffness * s**2 + 0.25 * self.quartic * s**4)

    def kinetic(self, p):
        return 0.5 * jnp.sum(p**2 * self.inv_mass)

    def energy(self, phase):
        return self.potential(phase.q) + self.kinetic(phase.p)


def verlet(system, dt):
    force = jax.grad(lambda q: -system.potential(q))

    def step(phase, _):
        p = phase.p + 0.5 * dt * force(phase.q)
        q = phase.q + dt * p * system.inv_mass
        p = p + 0.5 * dt * force(q)
        return Phase(q, p), Phase(q, p)

    return step


def integrate(system, start, dt, steps):
    return jax.lax.scan(verlet(system, dt), start, length=steps)
# %%
import jax
import jax.numpy as jnp
import numpy as np
from chain import Chain, Phase, integrate

DT = 0.02
STEPS = 25
# %%
def pluck(system, site, amplitude):
    q = jnp.zeros(len(system)).at[site].set(amplitude)
    return Phase(q, jnp.zeros(len(system)))

def mode_shapes(n):
    k = np.arange(1, n + 1)
    return np.sqrt(2 / (n + 1)) * np.sin(np.pi * np.outer(k, k) / (n + 1))

def mode_amplitudes(trajectory):
    q = np.asarray(trajectory.q)
    return q @ mode_shapes(q.shape[1])

def report(name, values):
    values = np.asarray(values)
    print(f"{name:>10}: min {values.min():.4f}  max {values.max():.4f}")
# %%
diatomic = Chain([1.0, 2.0, 1.0, 2.0], stiffness=1.0, quartic=0.5)
start = pluck(diatomic, 1, 1.0)
end, trajectory = integrate(diatomic, start, DT, STEPS)
report("q", trajectory.q)
report("modes", mode_amplitudes(trajectory))
# %%
# which normal mode took most of the pluck?
power = (mode_amplitudes(trajectory) ** 2).mean(axis=0)
share = power / power.sum()
for mode in np.argsort(-share):
    print(f"mode {mode + 1}: {share[mode]:.0%}")
# %% doctor
# is the integrator conserving energy?
energies = jax.vmap(diatomic.energy)(trajectory)
drift = float(jnp.max(jnp.abs(energies - energies[0])))
report("energy", energies)
# %% check
assert energies.shape == (25,) and np.allclose(energies, 1.25, atol=5e-3)
assert drift < 5e-3 and float(end.q[1]) < 0.9
