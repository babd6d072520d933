# /// case
# today = "silent"
# why = "The function was compiled before the watch began."
# ///
# %%
import jax, jax.numpy as jnp
@jax.jit
def mark(cells):
    cells.at[0].set(7)  # <- in-place
    return cells
mark(jnp.zeros(2))
# %% doctor
marked = mark(jnp.ones(2))
# %% check
assert marked.tolist() == [7, 1]
