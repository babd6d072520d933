# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/22307"
# today = "silent"
# why = "A probability this close to one keeps almost none of its complement's digits in float32, so the result is 19% off. Enable 64-bit floats, or take the complement in Python first."
# ///
# %%
import jax.numpy as jnp

availability = 0.9999999
# %% doctor
seconds_down = (1.0 - jnp.asarray(availability)) * 3.1536e7  # <- precision
# %% check
assert abs(float(seconds_down) - 3.1536) < 1e-3
