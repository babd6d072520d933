# /// case
# today = "UnexpectedTracerError"
# why = "The number of entries is not known beforehand, so they go through a callback."
# ///
# %% doctor
import jax, jax.numpy as jnp

residuals = []

def shrink(r):
    residuals.append(r)  # <- tracer-leak
    return r / 4

last = jax.lax.while_loop(lambda r: r > 1, shrink, 32.0).block_until_ready()
seen = jnp.stack(residuals)
# %% check
assert seen.tolist() == [32.0, 8.0, 2.0]
