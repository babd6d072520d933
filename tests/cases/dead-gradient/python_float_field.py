# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "https://github.com/patrick-kidger/equinox/issues/189"
# today = "silent"
# why = "filter_grad differentiates only arrays, so the field that is a Python float gets None and is never trained. Store it as an array."
# ///
# %%
import jax, jax.numpy as jnp, equinox as eqx

class Taxi(eqx.Module):
    per_km: jax.Array
    flag_fall: jax.Array

km = jnp.array([-1.0, 0.0, 1.0]) + 1.0
fares = 2.0 * km + 3.0
# %% doctor
taxi = Taxi(per_km=jnp.array(1.0), flag_fall=1.0)  # <- dead-gradient

@eqx.filter_jit
def refine(taxi):
    slopes = eqx.filter_grad(lambda t: jnp.mean((t.per_km * km + t.flag_fall - fares) ** 2))(taxi)
    return eqx.apply_updates(taxi, jax.tree.map(lambda g: -0.2 * g, slopes))

for _ in range(150):
    taxi = refine(taxi)
# %% check
assert abs(taxi.per_km - 2.0) < 1e-2 and abs(taxi.flag_fall - 3.0) < 1e-2
