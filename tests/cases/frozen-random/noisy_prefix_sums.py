# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "The combining function draws from NumPy while it is traced, so every run of the compiled scan has the same noise. Draw the noise from a fresh key for each run."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

def noisy_add(a, b):
    return a + b + 0.1 * np.random.normal()  # <- frozen-random

@jax.jit
def prefix_sums(x):
    return jax.lax.associative_scan(noisy_add, x)
# %% doctor
runs = np.array([prefix_sums(jnp.ones(4)) for _ in range(40)])
# %% check
assert len(set(runs[:, -1])) > 35 and 0.04 < runs[:, -1].std() < 0.5
np.testing.assert_allclose(runs.mean(0), [1, 2, 3, 4], atol=0.2)
