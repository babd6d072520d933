# /// case
# set = "casebook"
# source = "original"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "A module-level dict memoises a mask that is first built inside a jit trace; the retrace for another batch size reads the dead tracer. Build the mask with NumPy or do not cache it."
# ///
# %% file masks.py
import jax.numpy as jnp

_MASKS = {}

def causal(length):
    if length not in _MASKS:
        _MASKS[length] = jnp.tril(jnp.ones((length, length)))  # <- tracer-leak
    return _MASKS[length]

def running_average(tokens):
    mask = causal(tokens.shape[-1])
    return tokens @ mask.T / mask.sum(axis=1)
# %% doctor
import jax
import jax.numpy as jnp
import masks

smooth = jax.jit(masks.running_average)
data = jnp.arange(9.0).reshape(3, 3)
outputs = jnp.concatenate([smooth(data[i:i + 2]) for i in range(0, 3, 2)])
# %% check
import numpy as np
assert np.allclose(outputs, [[0, 0.5, 1], [3, 3.5, 4], [6, 6.5, 7]])
