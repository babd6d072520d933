# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "odeint traces the right-hand side once, so NumPy's draw is a constant and every member of the ensemble is the same. Draw the forcing outside and pass it in."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from jax.experimental.ode import odeint

def rhs(y, t):
    return -y + np.random.normal()  # <- frozen-random

times = jnp.linspace(0, 1, 3)
# %% doctor
ends = [float(odeint(rhs, jnp.ones(2), times)[-1, 0]) for _ in range(30)]
# %% check
assert len(set(ends)) > 25 and np.std(ends) < 1.5 and abs(np.mean(ends) - np.exp(-1)) < 0.6
