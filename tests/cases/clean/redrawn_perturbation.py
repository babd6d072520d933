# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "A gradient-free step draws the same perturbation three times from one key on purpose, so as not to store it."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
# %% doctor
@jax.jit
def step(w, key):
    up = jnp.sum((w + 1e-2 * jax.random.normal(key, w.shape)) ** 2)
    down = jnp.sum((w - 1e-2 * jax.random.normal(key, w.shape)) ** 2)
    return w - 0.01 * (up - down) / 2e-2 * jax.random.normal(key, w.shape)

w = step(jnp.ones(4), jax.random.key(9))
# %% check
z = np.asarray(jax.random.normal(jax.random.key(9), (4,)))
np.testing.assert_allclose(w, 1 - 0.02 * z.sum() * z, atol=1e-4)
