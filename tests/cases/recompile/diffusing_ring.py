# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/9288"
# today = "silent"
# why = "A fresh lambda is jitted on every iteration, so the cache never hits. Jit once outside the loop."
# ///
# %%
import jax, jax.numpy as jnp

stats = {"python_runs": 0}

def diffuse(u, rate):
    stats["python_runs"] += 1
    return u + rate * (jnp.roll(u, 1) - 2 * u + jnp.roll(u, -1))
# %% doctor
u = jnp.array([0.0, 0.0, 8.0, 0.0, 0.0])
rate = 0.25
for _ in range(10):
    u = jax.jit(lambda v: diffuse(v, rate))(u)  # <- recompile
# %% check
import numpy as np
want = np.array([0, 0, 8.0, 0, 0])
for _ in range(10):
    want = want + 0.25 * (np.roll(want, 1) - 2 * want + np.roll(want, -1))
np.testing.assert_allclose(u, want, atol=1e-5)
assert 1 <= stats["python_runs"] <= 2
