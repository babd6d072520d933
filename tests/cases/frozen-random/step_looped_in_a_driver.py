# /// case
# today = "silent"
# why = "The driver runs once and returns what the step made, but the compiled step runs many times with one draw."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

@jax.jit
def wander(spot):
    return jnp.add(spot, jax.random.normal(jax.random.key(np.random.randint(1000))))  # <- frozen-random

def stroll():
    spots = [jnp.zeros(())]
    for _ in range(4):
        spot = wander(spots[0])
        spots.append(spot)
    return spots, spot
# %% doctor
path, last = stroll()
# %% check
assert len({float(spot) for spot in path}) == 5
