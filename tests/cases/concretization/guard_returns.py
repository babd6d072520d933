# /// case
# today = "TracerBoolConversionError"
# why = "Early returns, with statements between them, test a traced value."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def shape_up(x, low):
    if x < low:  # <- concretization
        return low, x
    x = x * 2
    if x > 10 and not x > 100:
        return 10.0, x
    return x, x
# %% doctor
out = [tuple(map(float, shape_up(x, 1.0))) for x in (0.5, 3.0, 7.0)]
# %% check
assert out == [(1.0, 0.5), (6.0, 6.0), (10.0, 14.0)]
