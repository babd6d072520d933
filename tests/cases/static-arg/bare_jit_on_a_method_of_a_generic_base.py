# /// case
# set = "casebook"
# source = "original"
# today = "TypeError"
# why = "`Plant.begin` is under a bare `jit`, so `self` is taken for an array. The subclass names its base with a subscript, `Plant[float]`. Mark `self` as static."
# ///
# %% file plants.py
from functools import partial
from typing import Generic, TypeVar

import jax

Level = TypeVar("Level")


class Plant(Generic[Level]):
    @jax.jit  # <- static-arg
    def begin(self, level, gain=None):  # <- static-arg
        return self.settle(level)


class Tank(Plant[float]):
    def settle(self, level):
        return level * 0.5


class Rig:
    def __init__(self):
        self.plant = Tank()

    @partial(jax.jit, static_argnames=("self",))
    def sweep(self, levels):
        return jax.vmap(self.once)(levels)

    @partial(jax.jit, static_argnames=("self",))
    def once(self, level):
        return self.plant.begin(level, 2.0) + 1
# %%
import jax.numpy as jnp
from plants import Rig
# %% doctor
out = Rig().sweep(jnp.array([2.0, 4.0]))
# %% check
assert out.tolist() == [2.0, 3.0]
