# /// case
# today = "silent"
# why = "Equal options are built for each call, and compare by identity."
# ///
# %%
import jax

runs = []

class Options:
    def __init__(self, power):
        self.power = power

def raise_to(x, options):
    runs.append(1)
    return x ** options.power

fast = jax.jit(raise_to, static_argnames="options")
# %% doctor
cubes = [float(fast(2.0, Options(3))) for _ in range(5)]  # <- recompile
# %% check
assert len(runs) == 1 and cubes == [8] * 5
