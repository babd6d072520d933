# /// case
# today = "TracerBoolConversionError"
# why = "The loop has a test and a break, with a store after it."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def drain(level):
    hours = 0
    while level > 0:  # <- concretization
        level = level - 2
        if hours >= 2:
            break
        hours += 1
    return level, hours
# %% doctor
level, hours = drain(jnp.array(20))
# %% check
assert (level, hours) == (14, 2)
