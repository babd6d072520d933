# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2479"
# today = "silent"
# why = "The compiled objective reads the batch from a global and keeps the first one; wrapping the same function in jit again reuses that trace. Only SciPy ever calls it. Pass the batch as an argument."
# ///
# %%
import jax, jax.numpy as jnp, numpy as np
from scipy.optimize import minimize_scalar

def spread(centre):
    return jnp.mean((weighings - centre) ** 2)  # <- stale-capture

crates = [np.array([1.0, 3.0]), np.array([6.0, 8.0]), np.array([-5.0, -3.0])]
# %% doctor
typical = []
for crate in crates:
    weighings = crate  # <- stale-capture
    typical.append(minimize_scalar(jax.jit(spread), bounds=(-10, 10)).x)
# %% check
assert np.allclose(typical, [2.0, 7.0, -4.0], atol=0.01)
