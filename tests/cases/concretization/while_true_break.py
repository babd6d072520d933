# /// case
# today = "TracerBoolConversionError"
# why = "The loop's only test is a break at its end."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def shrink(x):
    while True:
        x = x / 2
        if x < 1:  # <- concretization
            break
    return x
# %% doctor
out = shrink(jnp.array(6.0))
# %% check
assert out == 0.75
