# /// case
# today = "TypeError"
# why = "grad is given a whole grid, and the function has other callers."
# ///
# %%
import jax, jax.numpy as jnp

def cube(x):
    return x**3

grid = jnp.array([1.0, 2.0])
values = cube(grid)
# %% doctor
slopes = jax.grad(cube)(grid)  # <- autodiff
# %% check
assert slopes.tolist() == [3, 12] and values.tolist() == [1, 8]
