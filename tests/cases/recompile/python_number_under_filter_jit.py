# /// case
# today = "silent"
# needs = ["equinox"]
# why = "Equinox treats a Python float as static."
# ///
# %%
import equinox as eqx, jax.numpy as jnp

runs = []

@eqx.filter_jit
def damp(x, rate):
    runs.append(1)
    return x * rate
# %% doctor
x = jnp.ones(2)
for n in range(1, 6):
    x = damp(x, n / 2)  # <- recompile
# %% check
assert len(runs) == 1 and x.tolist() == [3.75, 3.75]
