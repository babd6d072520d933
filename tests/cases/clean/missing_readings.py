# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "NaN marks a missing reading. It is masked before any arithmetic in the loss, and is meant to stay in the centred table."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

readings = jnp.array([[1.0, np.nan, 3.0], [3.0, 4.0, np.nan], [np.nan, 6.0, 5.0]])

def loss_fn(levels, readings):
    seen = ~jnp.isnan(readings)
    errors = levels - jnp.where(seen, readings, 0.0)
    return jnp.sum(seen * errors ** 2) / seen.sum()

@jax.jit
def step(levels, readings):
    return levels - 0.5 * jax.grad(loss_fn)(levels, readings)

@jax.jit
def centre(readings):
    return readings - jnp.nanmean(readings, axis=0)
# %% doctor
levels = jnp.zeros(3)
for _ in range(40):
    levels = step(levels, readings)
centred = centre(readings)
# %% check
np.testing.assert_allclose(levels, [2, 5, 4], atol=1e-3)
np.testing.assert_allclose(centred, [[-1, np.nan, -1], [1, -1, np.nan], [np.nan, 1, 1]])
