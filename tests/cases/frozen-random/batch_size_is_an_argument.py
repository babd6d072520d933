# /// case
# today = "silent"
# why = "NumPy takes a number for the size, where jax.random.choice needs a shape."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
from functools import partial
data = jnp.arange(100.)

@partial(jax.jit, static_argnums=1)
def batch(w, n):
    idx = np.random.choice(range(100), n)  # <- frozen-random
    return w * data[idx]
# %% doctor
outs = [batch(1., 5) for _ in range(3)]
# %% check
assert (outs[0] != outs[1]).any() and outs[0].shape == (5,)
