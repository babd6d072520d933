# /// case
# today = "TypeError"
# why = "The entry that one branch leaves out must be handed on, not set to zero."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def deposit(account):
    return {  # <- branch-mismatch
        "balance": account["balance"] + 5,
    }
after = jax.lax.cond(jnp.array(True), deposit, lambda account: account, {"balance": 1.0, "rate": 0.5})
# %% check
assert after == {"balance": 6.0, "rate": 0.5}
