# /// case
# set = "casebook"
# source = "https://github.com/jaxleyverse/jaxley/issues/476"
# today = "silent"
# flow = "on"
# why = "A helper below the jitted function reads an entry of a global dict that is edited in place after the first call. Pass the dict as an argument."
# ///
# %%
import jax
import jax.numpy as jnp

settings = {"conductance": 2.0, "rest": -1.0}

def leak_current(v):
    return settings["conductance"] * (v - settings["rest"])  # <- stale-capture

@jax.jit
def total_current(v):
    return leak_current(v).sum()

v = jnp.array([0.0, 1.0])
control = float(total_current(v))
# %% doctor
settings["conductance"] = 0.5  # <- stale-capture
blocked = float(total_current(v))
# %% check
assert (control, blocked) == (6.0, 1.5)
