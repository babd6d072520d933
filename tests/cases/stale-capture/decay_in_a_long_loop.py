# /// case
# today = "silent"
# why = "The change comes after the cached calls that are watched."
# ///
# %% doctor
import jax, jax.numpy as jnp

gain = 1.0
push = jax.jit(lambda x: x + gain)  # <- stale-capture
x = jnp.zeros((), "float32")
for turn in range(2000):
    if turn == 1900:
        gain = 0.0
    x = push(x)
# %% check
assert x == 1900
