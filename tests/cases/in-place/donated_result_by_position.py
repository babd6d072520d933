# /// case
# today = "RuntimeError | ValueError | XlaRuntimeError | JaxRuntimeError"
# why = "The result that follows the donated argument is not named like it."
# ///
# %%
import jax, jax.numpy as jnp
from functools import partial

@partial(jax.jit, donate_argnums=1)
def deposit(amount, balance):
    grown = balance + amount
    return 2 * amount, grown
# %% doctor
account = jnp.zeros(2)
for pay in (1.0, 2.0):
    points, latest = deposit(pay, account)  # <- in-place
# %% check
assert latest.tolist() == [3, 3]
