# /// case
# today = "silent"
# why = "vmap runs the function once, so all examples share a draw."
# ///
# %% doctor
import jax, jax.numpy as jnp, numpy as np

def jitter(x):
    return x + np.random.normal()  # <- frozen-random

out = jax.vmap(jitter)(jnp.zeros(3))
# %% check
assert len(set(out.tolist())) == 3
