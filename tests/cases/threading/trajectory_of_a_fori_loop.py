# /// case
# today = "UnexpectedTracerError"
# why = "A fori_loop's body appends each position to a list."
# ///
# %% doctor
import jax.numpy as jnp
from jax import lax

path = []

def halve(i, x):
    x = x / 2 + i
    path.append(x)  # <- tracer-leak
    return x

end = lax.fori_loop(0, 3, halve, 8.0)
points = jnp.stack(path)
# %% check
assert points.tolist() == [4.0, 3.0, 3.5] and float(end) == 3.5
