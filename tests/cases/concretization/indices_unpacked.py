# /// case
# today = "ConcretizationTypeError"
# why = "The indices are unpacked from their tuple, and only select."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def owed(balances):
    debtors, = jnp.where(balances < 0)  # <- concretization
    return balances[debtors].sum()
# %% doctor
total = owed(jnp.array([-1.0, 5.0, -2.0]))
# %% check
assert total == -3
