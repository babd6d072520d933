# /// case
# today = "TracerArrayConversionError"
# why = "A NumPy array is indexed by a loop's traced counter."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

deposits = np.array([1.0, 2.0, 4.0])
# %% doctor
total = jax.lax.fori_loop(0, 3, lambda i, held: held + deposits[i], 0.0)  # <- concretization
# %% check
assert total == 7
