# /// case
# today = "silent"
# why = "A lambda in fori_loop under jit draws once for all steps and calls."
# ///
# %% doctor
import random
import jax, jax.numpy as jnp

@jax.jit
def walk(path):
    return jax.lax.fori_loop(0, 3, lambda i, p: p.at[i].set(random.gauss(0, 1)), path)  # <- frozen-random

paths = [walk(jnp.zeros(3)) for _ in range(2)]
# %% check
assert len({float(v) for path in paths for v in path}) == 6
