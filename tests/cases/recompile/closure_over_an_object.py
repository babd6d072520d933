# /// case
# patch = false
# today = "silent"
# why = "The new lambda closes over an object whose method it calls, which Partial could not trace."
# ///
# %%
import jax

traces = []

class Gain:
    def __init__(self, level):
        self.level = level

    def of(self, x):
        return self.level * x

def measure(f, x):
    traces.append(1)
    return f(x)

measure = jax.jit(measure, static_argnums=0)
# %% doctor
readings = []
for gain in map(Gain, range(6)):
    readings.append(measure(lambda x: gain.of(x), 1.0))  # <- recompile
# %% check
assert len(traces) == 1
