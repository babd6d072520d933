# /// case
# today = "clean"
# why = "The queued function closes over a shape, which is not traced."
# ///
# %% doctor
import jax, jax.numpy as jnp

later = []

@jax.jit
def settle(balances):
    count = balances.shape[0]
    later.append(lambda: count)
    return balances * 1.1

total = settle(jnp.ones(3))
# %% check
assert later[0]() == 3
