# /// case
# set = "casebook"
# source = "https://github.com/jcmgray/autoray/issues/27"
# today = "silent"
# why = "A helper module advances its own global key two calls below a jitted function, so the key is traced once and every call gets the same noise. Draw the key outside the jit and pass it in."
# ///
# %% file easyrand.py
import jax

_STATE = {"key": jax.random.key(0)}

def _next_key():
    _STATE["key"], fresh = jax.random.split(_STATE["key"])  # <- tracer-leak
    return fresh

def normal(shape):
    return jax.random.normal(_next_key(), shape)
# %%
import jax
import jax.numpy as jnp
import easyrand as er

@jax.jit
def transmit(signal):
    return signal + 0.1 * er.normal(signal.shape)  # <- tracer-leak
# %% doctor
received = jnp.stack([transmit(jnp.ones(8)) for _ in range(4)])
# %% check
import numpy as np
r = np.asarray(received)
assert r.shape == (4, 8) and len({tuple(row) for row in r.tolist()}) == 4
assert 0.04 < (r - 1).std() < 0.2
assert np.isfinite(np.asarray(er.normal((2,)))).all()
