# /// case
# today = "TypeError"
# why = "A field that the body fills is left at its default."
# ///
# %%
import jax, jax.numpy as jnp
from typing import NamedTuple
class Search(NamedTuple):
    point: jax.Array
    cost: jax.Array = None
# %% doctor
first = Search(point=jnp.array([4.0]))  # <- carry-mismatch
last = jax.lax.fori_loop(0, 2, lambda i, s: Search(s.point / 2, s.point.sum()), first)
# %% check
assert last.point.tolist() == [1] and last.cost == 2
