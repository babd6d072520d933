# /// case
# today = "silent"
# why = "The solver traces the vector field once for all of its calls."
# ///
# %%
import jax.numpy as jnp, numpy as np
from jax.experimental import ode

def field(speed, time, push):
    return push - np.random.uniform(1, 2) * speed  # <- frozen-random
# %% doctor
finals = [float(ode.odeint(field, 1.0, jnp.array([0.0, 1.0]), 0.5)[1]) for _ in range(3)]
# %% check
assert len(set(finals)) == 3
