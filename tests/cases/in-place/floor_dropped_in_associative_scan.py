# /// case
# today = "silent"
# why = "The function that associative_scan calls drops an update."
# ///
# %%
import jax, jax.numpy as jnp

def combine(earlier, later):
    merged = earlier + later
    merged.at[:, 1].set(later[:, 1])  # <- in-place
    return merged
# %% doctor
rows = jax.lax.associative_scan(combine, jnp.array([[1, 7], [2, 8], [3, 9]]))
# %% check
assert rows.tolist() == [[1, 7], [3, 8], [6, 9]]
