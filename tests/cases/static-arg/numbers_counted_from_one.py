# /// case
# today = "TypeError"
# why = "Both numbers are one too high, so `rows` is traced and `bounds` compiles for each new value."
# ///
# %%
import jax
import jax.numpy as jnp
from functools import partial
traces = []

@partial(jax.jit, static_argnums=(1, 2))  # <- static-arg
def grid(rows, columns, bounds):
    traces.append(None)
    return jnp.full((rows, columns), bounds[1] - bounds[0])
# %% doctor
cells = grid(1, 2, (0.5, 2.0))
# %% check
before = len(traces)
assert cells.tolist() == [[1.5, 1.5]] and grid(1, 2, (0.0, 1.0)).sum() == 2 and len(traces) == before
