# /// case
# today = "silent"
# why = "The pairwise distances include zeros on the diagonal."
# ///
# %%
import jax, jax.numpy as jnp

def spread(points):
    scale = jnp.sqrt(points.shape[1])
    distances = jnp.linalg.norm(points[:, None] - points[None], axis=-1)  # <- autodiff
    return distances.sum() / scale
# %% doctor
pull = jax.grad(spread)(jnp.array([[0.0], [2.0]]))
# %% check
assert pull.tolist() == [[-2], [2]]
