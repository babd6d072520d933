# /// case
# needs = []
# source = "https://github.com/google-deepmind/dm-haiku/issues/214"
# today = "UnexpectedTracerError"
# patch = true
# why = "The scan body takes its key from a stateful key sequence, which stores a traced key and gives every step the same one. Draw the keys before the scan and scan over them."
# ///
# %%
import jax
import jax.numpy as jnp

class KeySequence:
    def __init__(self, seed):
        self._key = jax.random.key(seed)

    def __next__(self):
        self._key, fresh = jax.random.split(self._key)  # <- tracer-leak
        return fresh

keys = KeySequence(0)

def noisy_rnn(inputs):
    def cell(h, x):
        h = 0.5 * h + x + 0.1 * jax.random.normal(next(keys))  # <- tracer-leak
        return h, h

    return jax.lax.scan(cell, jnp.zeros(()), inputs)[1]  # <- tracer-leak
# %% doctor
hidden = noisy_rnn(jnp.ones(5))
readout = jax.random.normal(next(keys), (5,)) @ hidden
# %% check
import numpy as np
h = np.asarray(hidden)
noise = h - 0.5 * np.r_[0.0, h[:-1]] - 1.0
assert h.shape == (5,) and 1e-3 < noise.std() and np.abs(noise).max() < 0.6
assert np.isfinite(float(readout))
