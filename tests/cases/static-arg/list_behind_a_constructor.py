# /// case
# today = "ValueError"
# why = "The class hashes its attributes, and its constructor was given a list."
# ///
# %%
import jax, jax.numpy as jnp

class Grid:
    def __init__(self, cells):
        self.cells = cells

    def __hash__(self):
        return hash(self.cells)

    def __eq__(self, other):
        return self.cells == other.cells

grid = Grid([2, 3])  # <- static-arg
fill = jax.jit(lambda grid, value: jnp.full(grid.cells, value), static_argnums=0)
# %% doctor
field = fill(grid, 1.0)
# %% check
assert field.shape == (2, 3)
