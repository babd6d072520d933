# /// case
# today = "silent"
# why = "A flag cannot be traced, so the old trace must go."
# ///
# %% doctor
import jax

doubling = False

@jax.jit
def respond(x):
    return 2 * x if doubling else x  # <- stale-capture

first = respond(3.0)
doubling = True
second = respond(3.0)
# %% check
assert second == 6
