# /// case
# today = "TypeError"
# why = "The branch that hands the ledger on is right. Its total was made as an integer two cells earlier."
# ///
# %%
import jax
import jax.numpy as jnp
def open_ledger():
    return {
        "entries": 0,
        "total": jnp.zeros((), int),  # <- branch-mismatch
    }
# %%
def book(ledger, amount):
    def add(old):
        return {"entries": old["entries"] + 1, "total": old["total"] + amount}

    return jax.lax.cond(amount > 0, add, lambda old: old, ledger), None
# %% doctor
ledger, _ = jax.lax.scan(book, open_ledger(), jnp.array([0.5, -1.0, 0.25]))
# %% check
assert ledger["entries"] == 2 and ledger["total"] == 0.75
