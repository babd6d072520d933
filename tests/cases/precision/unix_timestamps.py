# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "Timestamps near 1.7e9 are 128 apart in float32, so gaps of ten seconds vanish when the float64 data becomes a JAX array. Subtract the first timestamp in NumPy, or turn on 64 bits."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

stamps = 1.7e9 + 10.0 * np.arange(5)

@jax.jit
def sample_rate(t):
    return 1 / jnp.diff(t)
# %% doctor
t = jnp.asarray(stamps)  # <- precision
rates = sample_rate(t)
# %% check
np.testing.assert_allclose(rates, np.full(4, 0.1), rtol=1e-5)
