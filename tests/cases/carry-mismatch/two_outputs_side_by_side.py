# /// case
# today = "TypeError"
# why = "The body returns its carry and two outputs as a flat tuple."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def accrue(balance, rate):
    interest = balance * rate
    return balance + interest, interest, rate  # <- carry-mismatch
# %% doctor
balance, (paid, rates) = lax.scan(accrue, 100.0, jnp.array([0.5, 1.0]))
# %% check
assert balance == 300.0 and paid.tolist() == [50.0, 150.0]
