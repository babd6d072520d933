# /// case
# today = "NonConcreteBooleanIndexError"
# why = "The mean of chosen rows is taken along the first axis."
# ///
# %%
import jax, jax.numpy as jnp

def centre(points, labels, k):
    return points[labels == k].mean(axis=0)  # <- concretization
# %% doctor
out = jax.vmap(centre, (None, None, 0))(jnp.arange(6.0).reshape(3, 2), jnp.array([0, 1, 0]), jnp.arange(2))
# %% check
assert out.tolist() == [[2, 3], [2, 3]]
