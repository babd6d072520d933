# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/26248"
# today = "silent"
# patch = true
# why = "The length scale divides the differences inside the norm, and the diagonal differences are zero, so its gradient is NaN. Scale outside the norm, or guard the zero."
# ///
# %%
import jax
import jax.numpy as jnp

sites = jnp.array([[0.0, 0.0], [1.0, 0.0], [0.0, 2.0]])
rain = jnp.array([0.5, 0.7, -1.0])

def matern32(scale):
    gaps = sites[:, None] - sites[None]
    r = jnp.sqrt(3.0) * jnp.linalg.norm(gaps / scale, axis=-1)  # <- autodiff
    return (1 + r) * jnp.exp(-r)

def evidence(scale):
    cov = matern32(scale) + 0.1 * jnp.eye(3)
    return -0.5 * (rain @ jnp.linalg.solve(cov, rain) + jnp.linalg.slogdet(cov)[1])
# %% doctor
value, slope = jax.jit(jax.value_and_grad(evidence))(1.0)
# %% check
import numpy as np
def by_numpy(scale):
    d = np.sqrt(3 * np.array([[0, 1, 4], [1, 0, 5], [4, 5, 0]])) / scale
    cov, obs = (1 + d) * np.exp(-d) + 0.1 * np.eye(3), np.array([0.5, 0.7, -1.0])
    return -0.5 * (obs @ np.linalg.solve(cov, obs) + np.linalg.slogdet(cov)[1])
assert abs(float(value) - by_numpy(1.0)) < 1e-3
assert abs(float(slope) - (by_numpy(1.001) - by_numpy(0.999)) / 0.002) < 2e-3
