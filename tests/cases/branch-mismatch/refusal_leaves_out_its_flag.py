# /// case
# today = "TypeError"
# why = "The other branch says `False`, so the flag tells them apart, and this one must say `True`."
# ///
# %%
import jax
import jax.numpy as jnp
def withdraw(balance, amount):
    def refuse():
        return balance  # <- branch-mismatch

    return jax.lax.cond(amount > balance, refuse, lambda: (balance - amount, False))
# %% doctor
left, refused = jax.jit(withdraw)(5.0, 8.0)
# %% check
assert left == 5 and refused and not withdraw(5.0, 2.0)[1]
