# /// case
# today = "TracerArrayConversionError"
# why = "checkify traces its function even where no jit is around it."
# ///
# %%
import jax.numpy as jnp, numpy as np
from jax.experimental import checkify

peaks = []

def normalize(signal):
    peak = jnp.max(signal)
    checkify.check(peak > 0, "the signal is empty")
    peaks.append(peak)  # <- tracer-leak
    return signal / peak

error, scaled = checkify.checkify(normalize)(jnp.array([1.0, 4.0]))
# %% doctor
history = np.asarray(peaks[0])
# %% check
assert history == 4.0 and error.get() is None
