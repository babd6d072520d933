# /// case
# needs = []
# source = "original"
# today = "ValueError"
# patch = true
# why = "The tableau is a static argument, but the RK4 one holds its weights in a NumPy array, which has no hash. Store them as a tuple."
# ///
# %% file integrators.py
"""Explicit Runge-Kutta schemes on a fixed grid."""
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np


class Tableau(NamedTuple):
    name: str
    a: tuple
    b: tuple
    c: tuple


EULER = Tableau("euler", a=((),), b=(1.0,), c=(0.0,))

HEUN = Tableau("heun", a=((), (1.0,)), b=(0.5, 0.5), c=(0.0, 1.0))

RK4 = Tableau(
    "rk4",
    a=((), (0.5,), (0.0, 0.5), (0.0, 0.0, 1.0)),
    b=np.array([1.0, 2.0, 2.0, 1.0]) / 6.0,  # <- static-arg
    c=(0.0, 0.5, 0.5, 1.0),
)


def _step(field, scheme, t, y, h, args):
    slopes = []
    for row, shift in zip(scheme.a, scheme.c):
        probe = y
        for weight, slope in zip(row, slopes):
            if weight != 0.0:
                probe = probe + h * weight * slope
        slopes.append(field(t + shift * h, probe, args))
    return y + h * sum(w * k for w, k in zip(scheme.b, slopes))


@partial(jax.jit, static_argnames=("field", "scheme", "steps"))  # <- static-arg
def solve(field, y0, t_end, args, *, scheme, steps):
    h = t_end / steps

    def advance(y, t):
        y = _step(field, scheme, t, y, h, args)
        return y, y

    _, ys = jax.lax.scan(advance, y0, h * jnp.arange(steps))
    return ys
# %%
import jax.numpy as jnp
import numpy as np

import integrators as rk
# %%
# One-compartment model with first-order absorption: y = (gut, plasma).
patient = {"ka": 1.2, "ke": 0.3, "volume": 8.0}
DOSE = 100.0
HOURS = 4.0


def kinetics(t, y, p):
    absorbed = p["ka"] * y[0]
    return jnp.stack([-absorbed, absorbed - p["ke"] * y[1]])


def exact_plasma(t, p):
    ratio = p["ka"] / (p["ka"] - p["ke"])
    return DOSE * ratio * (np.exp(-p["ke"] * t) - np.exp(-p["ka"] * t))


def concentration(amount, p):
    return amount / p["volume"]
# %%
def worst_error(scheme, steps):
    start = jnp.array([DOSE, 0.0])
    ys = rk.solve(kinetics, start, HOURS, patient, scheme=scheme, steps=steps)  # <- static-arg
    times = np.linspace(0.0, HOURS, steps + 1)[1:]
    gap = np.asarray(ys[:, 1]) - exact_plasma(times, patient)
    return float(np.abs(concentration(gap, patient)).max())


def show(table):
    print(f"{'scheme':<8}{'error (mg/L)':>14}")
    for name, error in table.items():
        print(f"{name:<8}{error:>14.5f}")


# quick sanity run
print(worst_error(rk.EULER, 16))
# %% doctor
errors = {}
for scheme in (rk.EULER, rk.HEUN, rk.RK4):
    errors[scheme.name] = worst_error(scheme, 16)

show(errors)
good_enough = [name for name, error in errors.items() if error < 0.01]
print("within tolerance:", good_enough)
# %% check
assert errors["euler"] > errors["heun"] > errors["rk4"]
assert good_enough == ["rk4"] and errors["rk4"] < 2e-3
