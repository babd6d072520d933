# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Every point is compared with every other on purpose, so the square table that is summed is meant."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

x = jnp.linspace(-1, 1, 16)
y = x + 0.5

def overlap(shift):
    gaps = (x + shift)[:, None] - y
    return jnp.sum(jnp.exp(-gaps ** 2)) / gaps.size

@jax.jit
def step(shift):
    return shift + jax.grad(overlap)(shift)
# %% doctor
shift = jnp.zeros(())
for _ in range(30):
    shift = step(shift)
# %% check
assert abs(float(shift) - 0.5) < 1e-3
