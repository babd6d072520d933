# /// case
# today = "TracerBoolConversionError"
# why = "Python's `any`, `max` and `sorted` run over traced elements."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def summary(x, y):
    alarm = any(v > 2 for v in x)  # <- concretization
    return alarm, max(x), sorted([x[0], y, x[1]])[1], all(x > 0), bool(y)
# %% doctor
out = summary(jnp.array([1.0, 3.0]), 2.0)
# %% check
assert [float(v) for v in out] == [1, 3, 2, 1, 1]
