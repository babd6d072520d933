# /// case
# today = "TracerArrayConversionError"
# why = "NumPy reduces a list of traced values."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np

@jax.jit
def average(a, b):
    return np.mean([a, b]) + np.max([v * 2 for v in (a, b)], axis=0)  # <- concretization
# %% doctor
out = average(1.0, 3.0)
# %% check
assert out == 8
