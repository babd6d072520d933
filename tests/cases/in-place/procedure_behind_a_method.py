# /// case
# today = "TypeError"
# why = "A method forwards its argument to a procedure that changes it."
# ///
# %%
import jax, jax.numpy as jnp

def pin(field, value):
    field[0] = value  # <- in-place

class Wall:
    def apply(self, grid):
        return pin(value=5.0, field=grid)
# %% doctor
heat = jnp.zeros(2)
Wall().apply(heat)
# %% check
assert heat.tolist() == [5, 0]
