# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The thermal kick is drawn with NumPy inside the scanned step, so one draw is used at every step and acts as a constant force. Draw it from a key, or scan over noise drawn beforehand."
# ///
# %% file tweezers.py
"""Overdamped beads in an optical trap. Units: micrometres, milliseconds."""
import jax
import jax.numpy as jnp
import numpy as np


class Bath:
    def __init__(self, diffusion, seed=None):
        self.diffusion = diffusion
        self.rng = np.random.default_rng(seed)

    def kick(self, shape, dt):
        size = np.sqrt(2 * self.diffusion * dt)
        return (size * self.rng.standard_normal(shape)).astype(np.float32)  # <- frozen-random


class Trap:
    def __init__(self, stiffness):
        self.stiffness = stiffness

    def energy(self, x):
        return 0.5 * self.stiffness * jnp.sum(x**2)

    def drift(self, x):
        return -jax.grad(self.energy)(x)


def record(trap, bath, x0, dt, frames):
    def step(x, _):
        x = x + dt * trap.drift(x) + bath.kick(x.shape, dt)  # <- frozen-random
        return x, x

    return jax.lax.scan(step, x0, None, length=frames)[1]
# %%
import jax.numpy as jnp
import numpy as np

import tweezers

N_BEADS = 16
FRAMES = 400
BURN_IN = 50
DT = 0.05
TRUE_STIFFNESS = 2.0
DIFFUSION = 0.5
# %%
# Three ways to calibrate a trap from a position trace
def by_equipartition(x):
    return DIFFUSION / max(x.var(axis=0).mean(), 1e-12)


def by_autocorrelation(x):
    centred = x - x.mean(axis=0)
    top = np.mean(centred[1:] * centred[:-1])
    bottom = max(np.mean(centred**2), 1e-12)
    return (1 - top / bottom) / DT


def by_regression(x):
    moves = np.diff(x, axis=0).ravel()
    places = x[:-1].ravel()
    return -(places @ moves) / (places @ places) / DT


METHODS = {
    "equipartition": by_equipartition,
    "autocorrelation": by_autocorrelation,
    "regression": by_regression,
}


def mean_squared_displacement(x, lags):
    return [float(np.mean((x[lag:] - x[:-lag]) ** 2)) for lag in lags]


def text_histogram(x, bins=7):
    counts, edges = np.histogram(x, bins=bins)
    for count, left in zip(counts, edges):
        print(f"{left:+.2f} {'#' * int(30 * count / counts.max())}")
# %%
trap = tweezers.Trap(TRUE_STIFFNESS)
bath = tweezers.Bath(DIFFUSION, seed=12)
centre = jnp.zeros(N_BEADS)

print("relaxation time", 1 / TRUE_STIFFNESS, "ms")
print("expected spread", np.sqrt(DIFFUSION / TRUE_STIFFNESS), "um")
# %% doctor
trace = np.asarray(tweezers.record(trap, bath, centre, DT, FRAMES))
settled = trace[BURN_IN:]

estimates = {name: float(method(settled)) for name, method in METHODS.items()}
for name, stiffness in estimates.items():
    print(f"{name:<16}{stiffness:10.3f}")

print("msd", mean_squared_displacement(settled, [1, 5, 25]))
text_histogram(settled.ravel())
# %% check
assert trace.shape == (FRAMES, N_BEADS)
assert all(1.2 < k < 3.2 for k in estimates.values())
