# /// case
# today = "TypeError"
# why = "An object that only converts to an array is passed as one."
# ///
# %%
import jax, numpy as np

class Column:
    def __array__(self, dtype=None, copy=None):
        return np.arange(3.0)

total = jax.jit(lambda x: x.sum())
# %% doctor
column = Column()
result = total(column)  # <- static-arg
# %% check
assert result == 3
