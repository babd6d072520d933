# /// case
# today = "TypeError"
# why = "The table of all pairs is meant, and only the start lacks an axis."
# ///
# %%
import jax
import jax.numpy as jnp
def pull(total, places):
    gaps = places[:, None] - places
    return total + gaps.sum(1), None
# %% doctor
paths = jnp.array([[0.0, 1.0], [0.0, 2.0]])
total, _ = jax.lax.scan(pull, 0.0, paths)  # <- carry-mismatch
# %% check
assert total.tolist() == [-3, 3]
