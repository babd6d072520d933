# /// case
# today = "TracerBoolConversionError"
# why = "A while loop with a branch inside runs under vmap."
# ///
# %%
import jax, jax.numpy as jnp

def hailstones(n):
    count = 0
    while n != 1:  # <- concretization
        if n % 2 == 0:
            n = n // 2
        else:
            n = 3 * n + 1
        count += 1
    return count
# %% doctor
out = jax.vmap(hailstones)(jnp.array([1, 6]))
# %% check
assert out.tolist() == [0, 8]
