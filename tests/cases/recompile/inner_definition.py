# /// case
# today = "silent"
# why = "The function defines and compiles its helper on every call."
# ///
# %%
import jax

runs = []

def shifted(x, offset):
    @jax.jit  # <- recompile
    def add(v):
        runs.append(1)
        return v + offset

    return add(x)
# %% doctor
results = [float(shifted(1.0, float(n))) for n in range(5)]
# %% check
assert len(runs) == 1 and results == [1, 2, 3, 4, 5]
