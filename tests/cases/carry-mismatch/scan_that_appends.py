# /// case
# today = "TypeError"
# why = "A scan appends to a list in its carry, and has no outputs."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def keep(seen, x):
    return seen + [x * 2], None  # <- carry-mismatch
# %% doctor
seen, _ = lax.scan(keep, [], jnp.arange(3.0))  # <- carry-mismatch
# %% check
assert [float(each) for each in seen] == [0.0, 2.0, 4.0]
