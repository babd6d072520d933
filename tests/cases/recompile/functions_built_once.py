# /// case
# today = "clean"
# why = "A loop's body is built once or under jit, and Partial binds the changing number to one function."
# ///
# %% doctor
from functools import partial
import jax, numpy as np
from jax.tree_util import Partial

def decay(rate, i, x):
    return rate * x

halve = partial(decay, 0.5)
compiled = jax.jit(lambda rate, x: jax.lax.fori_loop(0, 1, partial(decay, rate), x))
call = jax.jit(lambda f, x: f(0, x))
x = np.float32(1)
for n in range(10):
    x = jax.lax.fori_loop(0, 1, halve, x)
    x = compiled(2.0, x)
    y = call(Partial(decay, float(n)), x)
# %% check
assert y == 9
