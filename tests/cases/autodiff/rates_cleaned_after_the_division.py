# /// case
# today = "silent"
# why = "nan_to_num mends the value only. One element is infinite, and the other NaN."
# ///
# %%
import jax, jax.numpy as jnp

counts, hours = jnp.array([2.0, 0.0, 3.0]), jnp.array([1.0, 0.0, 0.0])

def busyness(scale):
    rates = scale * counts / hours  # <- autodiff
    return jnp.nan_to_num(rates, posinf=7.0).sum()
# %% doctor
slope = jax.grad(busyness)(1.0)
# %% check
assert slope == 2.0 and busyness(1.0) == 9.0
