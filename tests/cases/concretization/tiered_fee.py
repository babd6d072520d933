# /// case
# today = "TracerBoolConversionError"
# why = "An if/elif/else chain with a temporary runs under vmap."
# ///
# %%
import jax, jax.numpy as jnp

def fee(amount):
    if amount < 10:  # <- concretization
        charge = 1.0
    elif amount < 100:
        # the middle tier
        share = amount / 10
        charge = share + 1
    else:
        charge = 20.0
    if amount > 150:
        charge += 5
    return charge
# %% doctor
fees = jax.vmap(fee)(jnp.array([5.0, 50.0, 120.0, 200.0]))
# %% check
assert fees.tolist() == [1.0, 6.0, 20.0, 25.0]
