# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "The kick is drawn by NumPy in a rule that the scan body reaches only through closures and a partial, so it is drawn once and every step gets the same one. Draw it from the key that the rule is already given."
# ///
# %% file walkers.py
from functools import partial

import jax
import numpy as np


def brownian(spread):
    def move(key, spot):
        return spot + spread * np.random.standard_normal(spot.shape)  # <- frozen-random

    return move


def for_each_part(move):
    def move_all(key, parts):
        return list(map(partial(move), jax.random.split(key, len(parts)), parts))

    return move_all


def make_walk(move_all, length):
    @jax.jit
    def walk(key, parts):
        def tick(parts, key):
            parts = move_all(key, parts)
            return parts, parts[0]

        return jax.lax.scan(tick, parts, jax.random.split(key, length))[1]

    return walk
# %%
import jax, jax.numpy as jnp
import walkers
# %% doctor
walk = walkers.make_walk(walkers.for_each_part(walkers.brownian(0.5)), 40)
path = walk(jax.random.key(3), [jnp.zeros(2)])
# %% check
assert path.shape == (40, 2) and float(jnp.diff(path, axis=0).std(axis=0).min()) > 0.2
