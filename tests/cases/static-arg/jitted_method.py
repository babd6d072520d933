# /// case
# today = "TypeError"
# why = "jit on a method traces self."
# ///
# %%
import jax, jax.numpy as jnp

class Ruler:
    def __init__(self, marks):
        self.marks = jnp.asarray(marks)

    @jax.jit  # <- static-arg
    def nearest(self, x):
        return jnp.abs(self.marks - x).argmin()
# %% doctor
found = [int(Ruler(marks).nearest(2.2)) for marks in ([0, 2], [2, 9])]
# %% check
assert found == [1, 0]
