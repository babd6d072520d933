# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/25140"
# today = "TypeError"
# why = "One of the four switch branches reduces with keepdims=True and so returns a column, unlike the other three. Drop keepdims."
# ///
# %%
import jax
import jax.numpy as jnp

def mean_readout(h):
    return h.mean(axis=-1)

def max_readout(h):
    return h.max(axis=-1)

def norm_readout(h):
    return jnp.linalg.norm(h, axis=-1, keepdims=True)  # <- branch-mismatch

def last_readout(h):
    return h[:, -1]

READOUTS = [mean_readout, max_readout, norm_readout, last_readout]
# %% doctor
hidden = jnp.array([[4.0, 3.0], [6.0, 8.0], [0.0, -2.0]])
summaries = jax.vmap(lambda choice: jax.lax.switch(choice, READOUTS, hidden))(jnp.arange(4))
# %% check
import numpy as np
assert summaries.shape == (4, 3)
assert np.allclose(summaries, [[3.5, 7, -1], [4, 8, 0], [5, 10, 2], [3, 8, -2]])
