# /// case
# today = "ValueError"
# why = "np.asarray shares the JAX array's memory."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
# %% doctor
pixels = np.asarray(jnp.ones(2))  # <- in-place
pixels[0] = 0
# %% check
assert pixels.tolist() == [0, 1]
