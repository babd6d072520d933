# /// case
# today = "TypeError"
# why = "The square is meant here, so the start must have its shape."
# ///
# %%
import jax
import jax.numpy as jnp
def scatter(points):
    def add(total, point):
        return total + point[:, None] * point, None

    return jax.lax.scan(add, 0.0, points)[0]  # <- carry-mismatch
# %% doctor
spread = scatter(jnp.eye(2))
# %% check
assert spread.tolist() == [[1, 0], [0, 1]] and scatter(jnp.ones((4, 3))).shape == (3, 3)
