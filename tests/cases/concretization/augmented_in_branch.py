# /// case
# today = "TracerBoolConversionError"
# why = "An arm updates with `+=` and a traced value, and passes otherwise."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def tally(total, x):
    if x > 0:  # <- concretization
        total += x - 1
    else:
        pass
    return total
# %% doctor
out = [tally(1.0, 3.0), tally(1.0, -3.0)]
# %% check
assert [float(v) for v in out] == [3, 1]
