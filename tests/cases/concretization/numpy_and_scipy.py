# /// case
# today = "TracerArrayConversionError"
# why = "NumPy and SciPy are given traced values, and constants too."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
from scipy.special import expit

@jax.jit
def score(w, x):
    width = int(np.prod(x.shape))
    z = np.dot(x, w) / width  # <- concretization
    return np.mean([expit(z), np.exp(z)])
# %% doctor
out = score(jnp.zeros(2), np.ones(2))
# %% check
assert out == 0.75
