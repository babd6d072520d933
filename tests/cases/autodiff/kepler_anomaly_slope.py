# /// case
# set = "casebook"
# source = "https://github.com/wilson-labs/cola/issues/120"
# today = "ValueError"
# why = "Reverse mode cannot go through a while_loop with a data-dependent trip count. Use forward mode (jacfwd), or a fixed-length loop."
# ///
# %%
import jax, jax.numpy as jnp

def eccentric_anomaly(ecc, mean_anomaly):
    def unconverged(E):
        return jnp.abs(E - ecc * jnp.sin(E) - mean_anomaly) > 1e-6

    def newton(E):
        return E - (E - ecc * jnp.sin(E) - mean_anomaly) / (1 - ecc * jnp.cos(E))

    return jax.lax.while_loop(unconverged, newton, jnp.asarray(mean_anomaly))  # <- autodiff

def radius(ecc):
    return 1 - ecc * jnp.cos(eccentric_anomaly(ecc, 1.0))

r = radius(0.3)
# %% doctor
dr_de = jax.grad(radius)(0.3)  # <- autodiff
# %% check
import math
E = 1.0
for _ in range(200):
    E = 1.0 + 0.3 * math.sin(E)
want = -math.cos(E) + 0.3 * math.sin(E) ** 2 / (1 - 0.3 * math.cos(E))
assert abs(float(dr_de) - want) < 1e-3 and abs(float(r) - (1 - 0.3 * math.cos(E))) < 1e-5
