# /// case
# today = "IndexError"
# why = "An update's slice has a traced start and no fixed length."
# ///
# %%
import jax, jax.numpy as jnp

def cut(row, length):
    return row.at[length:].set(0)  # <- concretization
# %% doctor
out = jax.vmap(cut)(jnp.ones((2, 3)), jnp.array([1, 2]))
# %% check
assert out.tolist() == [[1, 0, 0], [1, 1, 0]]
