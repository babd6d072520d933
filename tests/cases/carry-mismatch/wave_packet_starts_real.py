# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The ground state is a real array, and the first split step makes it complex, so the loop's carry changes dtype. Start from a complex array."
# ///
# %%
# Sloshing of a displaced ground state in a harmonic trap (hbar = m = 1)
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
# %%
@dataclass(frozen=True)
class Grid:
    points: int
    length: float

    @property
    def dx(self):
        return self.length / self.points

    @property
    def x(self):
        return (np.arange(self.points) - self.points // 2) * self.dx

    @property
    def k(self):
        return 2 * np.pi * np.fft.fftfreq(self.points, self.dx)


grid = Grid(points=64, length=16.0)
OMEGA = 1.0
SHIFT = 1.5
# %%
def trap(x):
    return 0.5 * OMEGA**2 * x**2


def normalise(psi):
    return psi / jnp.sqrt(jnp.sum(jnp.abs(psi) ** 2) * grid.dx)


def ground_state(centre):
    envelope = jnp.exp(-0.5 * OMEGA * (grid.x - centre) ** 2)
    return normalise(envelope)  # <- carry-mismatch


def density(psi):
    return jnp.abs(psi) ** 2


def mean_position(psi):
    return jnp.sum(grid.x * density(psi)) * grid.dx


def total_probability(psi):
    return jnp.sum(density(psi)) * grid.dx


def observables(psi):
    return {"x": mean_position(psi), "norm": total_probability(psi)}
# %%
class SplitStep:
    """Strang splitting: half a kick, a drift in momentum space, half a kick."""

    def __init__(self, potential, dt):
        self.dt = dt
        self.kick = np.exp(-0.5j * dt * potential(grid.x)).astype(np.complex64)
        self.drift = np.exp(-0.5j * dt * grid.k**2).astype(np.complex64)

    def step(self, psi):
        psi = self.kick * psi
        psi = jnp.fft.ifft(self.drift * jnp.fft.fft(psi))
        return self.kick * psi

    def evolve(self, psi, frames, steps_per_frame):
        def frame(psi, _):
            psi = jax.lax.fori_loop(0, steps_per_frame, lambda i, p: self.step(p), psi)  # <- carry-mismatch
            return psi, observables(psi)

        return jax.lax.scan(frame, psi, None, length=frames)


def sparkline(values):
    bars = " .:-=+*#"
    values = np.asarray(values)
    level = (values - values.min()) / np.ptp(values) * (len(bars) - 1)
    return "".join(bars[int(v)] for v in level)
# %%
FRAMES = 8
SUBSTEPS = 10
period = 2 * np.pi / OMEGA
solver = SplitStep(trap, dt=period / (FRAMES * SUBSTEPS))
times = period * np.arange(1, FRAMES + 1) / FRAMES

psi0 = ground_state(SHIFT)  # <- carry-mismatch
print("start:", sparkline(density(psi0)))
# %% doctor
psi, history = solver.evolve(psi0, FRAMES, SUBSTEPS)

print("end:  ", sparkline(density(psi)))
for t, x in zip(times, np.asarray(history["x"])):
    print(f"t = {t:4.2f}   <x> = {x:+.3f}")
# %% check
assert np.allclose(history["x"], SHIFT * np.cos(times), atol=0.02)
assert np.allclose(history["norm"], 1.0, atol=1e-3)
