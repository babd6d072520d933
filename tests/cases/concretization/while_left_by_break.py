# /// case
# today = "TracerBoolConversionError"
# why = "A `while` with a Python test is left on a traced one, after a store."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def drain(level):
    hours, empty = 0, False
    while hours < 10:
        level = level - 2.0
        if level < 0:  # <- concretization
            empty = True
            break
        hours += 1
    return hours, empty
# %% doctor
out = [drain(5.0), drain(50.0)]
# %% check
assert [(int(h), bool(e)) for h, e in out] == [(2, True), (10, False)]
