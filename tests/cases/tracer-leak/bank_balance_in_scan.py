# /// case
# today = "UnexpectedTracerError"
# why = "A scan body advances a global."
# ///
# %%
import jax.numpy as jnp
from jax import lax

lowest = jnp.float32(100)

def book(balance, amount):
    global lowest
    lowest = jnp.minimum(lowest, balance + amount)  # <- tracer-leak
    return balance + amount, None
# %% doctor
balance, _ = lax.scan(book, 10.0, jnp.array([-4.0, -3.0, 9.0]))
margin = lowest * 2
# %% check
assert float(balance) == 12 and float(margin) == 6
