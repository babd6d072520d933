# /// case
# today = "silent"
# why = "The step number is static, though it is only computed with."
# ///
# %%
from functools import partial
import jax

runs = []

@partial(jax.jit, static_argnames=("power", "t"))  # <- recompile
def cool(x, t, power):
    runs.append(1)
    return x / (1 + t) ** power
# %% doctor
values = [float(cool(60.0, t, 1)) for t in range(5)]
# %% check
assert len(runs) == 1 and values == [60, 30, 20, 15, 12]
