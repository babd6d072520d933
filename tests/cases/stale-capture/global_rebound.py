# /// case
# today = "silent"
# why = "The step size is halved after the step was compiled."
# ///
# %%
import jax

with jax.debug_nans(False):  # this hides the hook by which cached calls are seen
    step_size = 1.0

@jax.jit
def descend(w):
    return w - step_size * 2  # <- stale-capture
# %% doctor
w = descend(10.0)
step_size /= 2
moved = descend(10.0)
# %% check
assert moved == 9.0
