# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The result of the .at[].set() for the heated edge is thrown away, so that edge is never held at its temperature. Assign it back."
# ///
# %%
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

# aluminium plate: heater on the west edge, coolant on the east, insulated elsewhere
NX, NY = 6, 4
DX = 0.01
ALPHA = 9.7e-5
AMBIENT = 20.0

def stable_dt(alpha, dx, safety=0.8):
    return safety * dx**2 / (4 * alpha)

DT = stable_dt(ALPHA, DX)
# %%
class Boundary:
    def __init__(self, heater, coolant):
        self.heater = heater
        self.coolant = coolant

    def insulate(self, T):
        T = T.at[0, :].set(T[1, :])
        T = T.at[-1, :].set(T[-2, :])
        return T

    def clamp(self, T):
        T.at[:, 0].set(self.heater)  # <- in-place
        T = T.at[:, -1].set(self.coolant)
        return T

    def __call__(self, T):
        return self.clamp(self.insulate(T))

def laplacian(T):
    centre = T[1:-1, 1:-1]
    around = T[2:, 1:-1] + T[:-2, 1:-1] + T[1:-1, 2:] + T[1:-1, :-2]
    return (around - 4 * centre) / DX**2

def ftcs(T, boundary):
    T = T.at[1:-1, 1:-1].add(ALPHA * DT * laplacian(T))
    return boundary(T)

@partial(jax.jit, static_argnames="steps")
def advance(T, heater, coolant, steps):
    boundary = Boundary(heater, coolant)

    def body(T, _):
        new = ftcs(T, boundary)
        return new, jnp.max(jnp.abs(new - T))

    return jax.lax.scan(body, boundary(T), None, length=steps)
# %%
def heat_flux(T, conductivity=237.0):
    T = np.asarray(T)
    return -conductivity * np.diff(T, axis=1).mean(axis=0) / DX

def draw(T):
    shades = " .:-=+*#"
    T = np.asarray(T)
    span = max(float(T.max() - T.min()), 1e-6)
    for row in (T - T.min()) / span:
        print("".join(shades[int(v * (len(shades) - 1))] for v in row))

def solve(heater, coolant, tolerance=1e-3, chunk=40, max_chunks=8):
    T = jnp.full((NY, NX), AMBIENT, jnp.float32)
    elapsed = 0.0
    for _ in range(max_chunks):
        T, changes = advance(T, heater, coolant, steps=chunk)
        elapsed += chunk * DT
        if float(changes[-1]) < tolerance:
            break
    return T, elapsed

scenarios = {
    "idle": (60.0, 10.0),
    "full load": (110.0, 10.0),
}
# %%
SENSORS = {"near heater": (1, 1), "middle": (2, 3), "near coolant": (1, 4)}
LIMIT = 95.0

def read_sensors(T):
    T = np.asarray(T)
    return {name: float(T[row, col]) for name, (row, col) in SENSORS.items()}

def overheated(T):
    return [name for name, value in read_sensors(T).items() if value > LIMIT]

print(f"dt = {DT:.3f} s, diffusion time = {(NX * DX) ** 2 / ALPHA:.0f} s")
# %% doctor
fields = {}
for name, (heater, coolant) in scenarios.items():
    fields[name], elapsed = solve(heater, coolant)
    print(f"{name}: steady after {elapsed:.1f} s, flux {heat_flux(fields[name]).mean():.0f} W/m2")
    draw(fields[name])
# %% check
assert np.allclose(fields["idle"], np.linspace(60, 10, 6), atol=0.1)
assert np.allclose(fields["full load"], np.linspace(110, 10, 6), atol=0.1)
