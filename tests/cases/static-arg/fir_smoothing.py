# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/883"
# today = "ValueError"
# why = "The NumPy array of filter taps is marked static although it is only used as data. Drop it from static_argnums and keep the mode string static."
# ///
# %%
import numpy as np
import jax.numpy as jnp
from jax import jit

def _smooth(samples, taps, mode):
    return jnp.convolve(samples, taps / taps.sum(), mode=mode)

smooth = jit(_smooth, static_argnums=[1, 2])  # <- static-arg
# %%
samples = jnp.array([0.0, 4.0, 8.0, 4.0, 0.0])
triangle = np.array([1.0, 2.0, 1.0])
box = np.ones(3)
# %% doctor
soft = smooth(samples, triangle, "valid")
flat = smooth(samples, box, "same")
# %% check
assert np.allclose(soft, [4, 6, 4])
assert np.allclose(flat, np.array([4, 12, 16, 12, 4]) / 3)
