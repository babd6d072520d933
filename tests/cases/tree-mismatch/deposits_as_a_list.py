# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/744"
# today = "ValueError"
# why = "scan treats a Python list as a tree of scalars, none of which has an axis to scan. Make it an array."
# ///
# %%
import jax, jax.numpy as jnp

def month(balance, deposit):
    balance = balance * 1.5 + deposit
    return balance, balance
# %% doctor
deposits = [4.0, 2.0, 8.0]  # <- tree-mismatch
closing, statement = jax.lax.scan(month, 0.0, deposits)  # <- tree-mismatch
# %% check
assert statement.tolist() == [4.0, 8.0, 20.0] and closing == 20.0
