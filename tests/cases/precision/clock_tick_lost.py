# /// case
# set = "casebook"
# source = "https://coderapp.vercel.app/answer/79098087"
# today = "silent"
# scorer_only = "Its fix turns on 64 bits for the whole process."
# why = "A millisecond added to a day's worth of seconds is below float32's spacing, so both instants are the same number and the speed is zero. Enable 64-bit floats before the arrays are made."
# ///
# %%
import jax, jax.numpy as jnp

def distance(seconds):
    return 3.0 * jnp.sqrt(seconds)
# %% doctor
now = 86400.0
later = jnp.asarray(now + 1e-3)  # <- precision
speed = (distance(later) - distance(jnp.asarray(now))) / 1e-3
# %% check
assert abs(float(speed) - 1.5 / 86400.0 ** 0.5) < 1e-5
