# /// case
# set = "casebook"
# source = "https://github.com/secretflow/secretflow/issues/406"
# today = "NonConcreteBooleanIndexError"
# why = "Selecting rows with a traced boolean mask gives a data-dependent shape. Take a masked mean (zero-filling without changing the divisor is wrong)."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def refine(points, centres):
    gaps = ((points[:, None] - centres[None]) ** 2).sum(-1)
    owner = gaps.argmin(axis=1)
    moved = []
    for k in range(centres.shape[0]):
        members = points[owner == k]  # <- concretization
        moved.append(members.mean(axis=0))
    return jnp.stack(moved)
# %% doctor
points = jnp.array([[0.0, 0.0], [2.0, 1.0], [1.0, 2.0], [8.0, 8.0], [10.0, 6.0]])
centres = refine(points, jnp.array([[0.0, 1.0], [7.0, 7.0]]))
# %% check
import numpy as np
np.testing.assert_allclose(centres, [[1.0, 1.0], [9.0, 7.0]], atol=1e-5)
