# /// case
# today = "TracerBoolConversionError"
# why = "A loop breaks once a traced error is small."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def root(a):
    x, used = a, 0
    for _ in range(6):
        error = x * x - a
        if jnp.abs(error) < 0.5:  # <- concretization
            break
        x = x - error / (2 * x)
        used += 1
    return x, used
# %% doctor
x, used = root(4.0)
# %% check
assert used == 2 and abs(x - 2.05) < 1e-5
