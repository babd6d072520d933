# /// case
# today = "silent"
# why = "The compiled function still runs the first definition."
# ///
# %% doctor
import jax

def activate(x):
    return x

@jax.jit
def layer(x):
    return activate(x) + 1  # <- stale-capture

first = layer(3.0)

def activate(x):
    return x * x

second = layer(3.0)
# %% check
assert second == 10
