# /// case
# today = "TracerBoolConversionError"
# why = "A loop continues past some traced values."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def total(xs):
    found = 0.0
    for x in xs:
        if x < 0:  # <- concretization
            continue
        found += x
    return found
# %% doctor
out = total(jnp.array([1.0, -5.0, 2.0]))
# %% check
assert out == 3.0
