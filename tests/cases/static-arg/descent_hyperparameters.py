# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/3701"
# today = "ValueError"
# why = "A plain dataclass defines __eq__ and so has no __hash__, and cannot be a static argument. Declare it frozen=True."
# ///
# %% file settings.py
from dataclasses import dataclass


@dataclass  # <- static-arg
class Hyper:  # <- static-arg
    rate: float = 0.25
    steps: int = 2
    clip: bool = False
# %%
import dataclasses
from functools import partial
import jax
import jax.numpy as jnp
from settings import Hyper

@partial(jax.jit, static_argnums=1)
def descend(w, hp):
    for _ in range(hp.steps):
        g = 2 * w
        if hp.clip:
            g = jnp.clip(g, -1, 1)
        w = w - hp.rate * g
    return w
# %% doctor
base = Hyper()
start = jnp.array([4.0, -8.0])
plain = descend(start, base)
clipped = descend(start, dataclasses.replace(base, clip=True, steps=4))
# %% check
assert plain.tolist() == [1.0, -2.0] and clipped.tolist() == [3.0, -7.0]
