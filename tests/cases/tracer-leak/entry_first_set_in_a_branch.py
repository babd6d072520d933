# /// case
# today = "UnexpectedTracerError"
# why = "The entry has no value that the other branch could return."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
dbg = {}

def big(x):
    dbg["x"] = x * 2  # <- tracer-leak
    return x
# %% doctor
jax.lax.cond(True, big, lambda x: -x, 2.)
print(dbg["x"] + 0)
# %% check
assert dbg["x"] == 4
