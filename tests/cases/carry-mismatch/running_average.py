# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/1534"
# today = "TypeError"
# why = "The carry starts as None, meaning 'no previous value', and comes back as an array. Seed it with the first reading; zeros would change the result."
# ///
# %% doctor
import jax
import jax.numpy as jnp

def blend(previous, reading):
    level = reading if previous is None else 0.5 * previous + 0.5 * reading
    return level, level

readings = jnp.array([8.0, 4.0, 10.0, 0.0])
_, smoothed = jax.lax.scan(blend, None, readings)  # <- carry-mismatch
# %% check
assert smoothed.tolist() == [8.0, 6.0, 8.0, 4.0]
