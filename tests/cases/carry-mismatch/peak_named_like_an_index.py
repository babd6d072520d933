# /// case
# today = "TypeError"
# why = "The parameters are in the right order whatever they are called, and the start lacks an axis."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np

def peaks(rain):
    return jax.lax.scan(lambda i, month: (jnp.maximum(i, month), None), -jnp.inf, rain)[0]  # <- carry-mismatch
# %% doctor
wettest = peaks(np.array([[1.0, 5.0], [3.0, 2.0]]))
# %% check
assert wettest.tolist() == [3, 5] and peaks(np.ones((2, 4))).shape == (4,)
