# /// case
# today = "UnexpectedTracerError"
# why = "A total is added to under vmap, and is meant to cover every example."
# ///
# %% doctor
import jax, jax.numpy as jnp

ledger = {"mass": 1.0}

def weigh(volume, density):
    mass = volume * density
    ledger["mass"] += mass  # <- tracer-leak
    return mass

masses = jax.vmap(weigh, in_axes=(0, None))(jnp.array([1.0, 2.0, 3.0]), 2.0)
total = jnp.sqrt(ledger["mass"] + 3)
# %% check
assert masses.tolist() == [2.0, 4.0, 6.0] and float(total) == 4.0
