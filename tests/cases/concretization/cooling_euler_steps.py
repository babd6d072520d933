# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/25186"
# today = "TracerIntegerConversionError"
# why = "The trip count of range() is computed from `points`, a traced jit argument. Make `points` static (or use fori_loop)."
# ///
# %%
import jax, jax.numpy as jnp

def cool(temp, ambient, duration, points):
    intervals = points - 1
    dt = duration / intervals
    for _ in range(intervals):  # <- concretization
        temp = temp - 0.5 * dt * (temp - ambient)
    return temp

fast_cool = jax.jit(cool)  # <- concretization
# %% doctor
cups = jnp.array([90.0, 60.0])
coarse = fast_cool(cups, 20.0, 2.0, 3)
fine = fast_cool(cups, 20.0, 2.0, 9)
# %% check
import numpy as np
np.testing.assert_allclose(coarse, 20 + np.array([70, 40]) * 0.5 ** 2, rtol=1e-5)
np.testing.assert_allclose(fine, 20 + np.array([70, 40]) * 0.875 ** 8, rtol=1e-5)
