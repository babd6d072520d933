# /// case
# today = "TracerBoolConversionError"
# patch = false
# why = "A `while True` returns on a test that JAX computes, so a static argument would not help."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def sq(a):
    x = a
    while True:
        new = 0.5 * (x + a / x)
        if jnp.abs(new - x) < 1e-4:  # <- concretization
            return new
        x = new
# %% doctor
n = sq(4.0)
# %% check
assert abs(n - 2) < 1e-3
