# /// case
# today = "ValueError"
# why = "Defining __eq__ takes away the default hash."
# ///
# %%
import jax, jax.numpy as jnp
class Grid:  # <- static-arg
    def __init__(self, n):
        self.n = n
    def __eq__(self, other):  # <- static-arg
        return self.n == other.n
f = jax.jit(lambda g: jnp.arange(g.n), static_argnums=0)
# %% doctor
g = Grid(2)
y = f(g)
# %% check
assert y.tolist() == [0, 1]
