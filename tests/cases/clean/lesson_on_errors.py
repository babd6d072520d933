# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Nothing is wrong: the cell provokes three JAX errors on purpose, catches them, and goes on to the working form."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

fold = jax.jit(lambda x, shape: x.reshape(shape), static_argnums=1)
x = jnp.arange(4.0)
# %% doctor
seen = []
try:
    folded = fold(x, [2, 2])
except ValueError as err:
    seen.append(type(err).__name__)
    folded = fold(x, (2, 2))

for attempt in (
    lambda: lax.cond(True, lambda: x[:2], lambda: x),
    lambda: lax.scan(lambda c, v: (jnp.append(c, v), None), x, x),
):
    try:
        attempt()
    except TypeError as err:
        seen.append(type(err).__name__)
# %% check
assert seen == ["ValueError", "TypeError", "TypeError"] and folded.tolist() == [[0.0, 1.0], [2.0, 3.0]]
