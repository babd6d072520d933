# /// case
# today = "IndexError"
# why = "A loop's counter bounds a slice inside a product."
# ///
# %%
import jax, jax.numpy as jnp

xs = jnp.array([1.0, 2.0, 3.0])

def add(i, total):
    return total + jnp.dot(xs[:i], xs[:i])  # <- concretization
# %% doctor
out = jax.lax.fori_loop(0, 3, add, 0.0)
# %% check
assert out == 6
