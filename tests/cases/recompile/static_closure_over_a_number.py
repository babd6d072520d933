# /// case
# today = "silent"
# why = "Each turn defines a new static function, which closes over that turn's stiffness."
# ///
# %%
from functools import partial
import jax

traces = []

@partial(jax.jit, static_argnames="force")
def kick(speed, position, force):
    traces.append(1)
    return speed + force(position)
# %% doctor
speeds = []
for n in range(6):
    stiffness = 0.5 * n

    def spring(position):
        return -stiffness * position

    speeds.append(float(kick(0.0, 2.0, spring)))  # <- recompile
# %% check
assert speeds == [-n for n in range(6)] and len(traces) == 1
