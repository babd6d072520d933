# /// case
# today = "silent"
# why = "A new partial is compiled for each call."
# ///
# %%
from functools import partial
import jax

runs = []

def energy(x, stiffness):
    runs.append(1)
    return stiffness * x**2

def force(x):
    return -jax.jit(partial(jax.grad(energy), stiffness=2.0))(x)  # <- recompile
# %% doctor
forces = [float(force(float(n))) for n in range(5)]
# %% check
assert len(runs) == 1 and forces == [0, -4, -8, -12, -16]
