# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The first neighbour mask is stored as floats but a rebuild returns booleans, so the keep and rebuild branches differ in dtype. Use one dtype in both places."
# ///
# %%
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

BOX = 4.0
CUTOFF = 1.2
SKIN = 0.2
STIFFNESS = 5.0
DT = 0.02
STEPS = 20
# %%
class Neighbours(NamedTuple):
    mask: jax.Array
    anchor: jax.Array
    rebuilds: jax.Array


class System(NamedTuple):
    x: jax.Array
    v: jax.Array
    nbrs: Neighbours


def separations(x):
    d = x[:, None, :] - x[None, :, :]
    return d - BOX * jnp.round(d / BOX)


def distances(x):
    d = separations(x)
    return jnp.sqrt(jnp.sum(d * d, axis=-1) + jnp.eye(len(x)))


def close_pairs(x):
    return (distances(x) < CUTOFF + SKIN) & ~jnp.eye(len(x), dtype=bool)


def allocate(x):
    return Neighbours(close_pairs(x).astype(x.dtype), x, jnp.int32(0))  # <- branch-mismatch


def refresh(nbrs, x):
    drift = jnp.max(jnp.sum((x - nbrs.anchor) ** 2, axis=-1))

    def rebuild(old):
        return old._replace(mask=close_pairs(x), anchor=x, rebuilds=old.rebuilds + 1)  # <- branch-mismatch

    return lax.cond(drift > (SKIN / 2) ** 2, rebuild, lambda old: old, nbrs)  # <- branch-mismatch
# %%
def potential(x, mask):
    overlap = jnp.maximum(1.0 - distances(x) / CUTOFF, 0.0)
    return 0.25 * STIFFNESS * jnp.sum(mask * overlap**2)


def force(x, mask):
    return -jax.grad(potential)(x, mask)


def energy(system):
    return 0.5 * jnp.sum(system.v**2) + potential(system.x, system.nbrs.mask)


def verlet(system, _):
    half = system.v + 0.5 * DT * force(system.x, system.nbrs.mask)
    x = system.x + DT * half
    nbrs = refresh(system.nbrs, x)
    v = half + 0.5 * DT * force(x, nbrs.mask)
    system = System(x, v, nbrs)
    return system, energy(system)


@jax.jit
def simulate(system):
    return lax.scan(verlet, system, length=STEPS)
# %%
def lattice(side):
    ticks = (np.arange(side) + 0.5) * BOX / side
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def thermal_velocities(n, temperature, seed):
    v = np.random.default_rng(seed).normal(size=(n, 2))
    v -= v.mean(axis=0)
    return v * np.sqrt(temperature / np.mean(v**2))


x0 = jnp.asarray(lattice(3), dtype=jnp.float32)
v0 = jnp.asarray(thermal_velocities(9, 0.8, seed=1), dtype=jnp.float32)
start = System(x0, v0, jax.jit(allocate)(x0))
# %% doctor
final, energies = simulate(start)
print("rebuilds:", int(final.nbrs.rebuilds))
print("energy drift:", float(energies[-1] - energies[0]))
# %% check
assert 1 <= int(final.nbrs.rebuilds) < STEPS
assert np.allclose(energies, 7.2, atol=0.05)
assert np.allclose(np.asarray(final.v).sum(0), 0.0, atol=1e-4)
assert not np.allclose(final.v, v0, atol=1e-3)
