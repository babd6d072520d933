# /// case
# today = "TypeError"
# why = "vmap maps every argument, the unit's name too."
# ///
# %% doctor
import jax, jax.numpy as jnp

def metres(x, unit):
    return x * {"km": 1000, "m": 1}[unit]

y = jax.vmap(metres)(jnp.arange(2), "km")  # <- static-arg
# %% check
assert y.tolist() == [0, 1000]
