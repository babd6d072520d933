# /// case
# today = "silent"
# why = "Only SciPy calls the compiled function."
# ///
# %%
import jax
import scipy.optimize

@jax.jit
def gap(x):
    return x - goal  # <- stale-capture
# %% doctor
roots = []
for goal in (1.0, 3.0):
    roots.append(round(scipy.optimize.brentq(gap, -9, 9), 3))
# %% check
assert roots == [1.0, 3.0]
