# /// case
# today = "clean"
# why = "A name that is only logged, a buffer whose shape alone is read, and a sweep that compiles anew."
# ///
# %% doctor
import logging
import jax, jax.numpy as jnp

phase, buffer = "warm-up", jnp.zeros(3)

@jax.jit
def blank(x):
    logging.debug(phase)
    return x + jnp.zeros_like(buffer)

for turn in range(3):
    y = blank(1.0)
    phase, buffer = f"turn {turn}", buffer + y

for rate in (1.0, 2.0):
    z = jax.jit(lambda x: rate * x)(1.0)
# %% check
assert y.tolist() == [1, 1, 1] and z == 2
