# /// case
# today = "ValueError"
# why = "Traced values are written into a NumPy array."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

def rates(y):
    out = np.zeros(2)
    out[0] = y[1]  # <- concretization
    out[1] -= y[0]
    return out
# %% doctor
jacobian = jax.jacfwd(rates)(jnp.ones(2))
# %% check
assert jacobian.tolist() == [[0.0, 1.0], [-1.0, 0.0]]
