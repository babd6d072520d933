# /// case
# today = "IndexError"
# why = "A window's start moves, and its length is an argument."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def batch(X, i, bs):
    return X[i * bs:(i + 1) * bs]  # <- concretization
# %% doctor
for i in range(10):
    a = batch(jnp.arange(20.0), i, 2)
# %% check
assert a.tolist() == [18, 19]
