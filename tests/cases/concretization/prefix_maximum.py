# /// case
# today = "IndexError"
# why = "The length differs per element, and the rows have a second axis."
# ///
# %%
import jax, jax.numpy as jnp

rows = jnp.array([[1.0, -4.0], [3.0, -2.0], [9.0, 0.0]])

def peak(count):
    return rows[:count].max(axis=0)  # <- concretization
# %% doctor
out = jax.vmap(peak)(jnp.array([1, 2]))
# %% check
assert out.tolist() == [[1, -4], [3, -2]]
