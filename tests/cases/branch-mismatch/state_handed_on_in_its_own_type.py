# /// case
# today = "clean"
# why = "A state from an earlier cell that both branches return alike."
# ///
# %%
import jax
import jax.numpy as jnp
ledger = {"total": jnp.zeros(()), "open": True}
# %% doctor
ledger = jax.lax.cond(ledger["open"], lambda old: {"total": old["total"] + 0.5, "open": False}, lambda old: old, ledger)
# %% check
assert ledger["total"] == 0.5
