# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/2251"
# today = "silent"
# patch = true
# why = "The jitted function is defined inside its wrapper, so each call makes a new function and compiles it. Define it once at top level."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

stats = {"python_runs": 0}
contacts = jnp.eye(4, k=1) + jnp.eye(4, k=-1)

def spread_rumour(heard, rounds=2):
    @partial(jax.jit, static_argnums=1)  # <- recompile
    def _spread(heard, rounds):  # <- recompile
        stats["python_runs"] += 1
        tell = lambda h, _: (jnp.minimum(1.0, h + contacts @ h), None)
        return jax.lax.scan(tell, heard, length=rounds)[0]

    return _spread(heard, rounds)
# %% doctor
reach = [float(spread_rumour(jnp.eye(4)[person % 4]).sum()) for person in range(8)]
# %% check
assert reach == [3.0, 4.0, 4.0, 3.0] * 2
assert 1 <= stats["python_runs"] <= 2
