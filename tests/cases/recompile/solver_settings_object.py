# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/4274"
# today = "silent"
# why = "The static settings object hashes by identity and an equal one is built for each call. Give it value equality (a frozen dataclass) or build it once."
# ///
# %%
import jax, jax.numpy as jnp

stats = {"python_runs": 0}

class Settings:  # <- recompile
    def __init__(self, sweeps, damping):
        self.sweeps = sweeps
        self.damping = damping

def _refine(x, target, settings):
    stats["python_runs"] += 1
    for _ in range(settings.sweeps):
        x = x + settings.damping * (target - x)
    return x

refine = jax.jit(_refine, static_argnums=2)  # <- recompile

def track(x, target):
    return refine(x, target, Settings(sweeps=2, damping=0.5))  # <- recompile
# %% doctor
x = jnp.zeros(2)
for t in range(10):
    x = track(x, jnp.array([1.0, -1.0]) * t)
# %% check
import numpy as np
want = 0.0
for t in range(10):
    want = t + 0.25 * (want - t)
np.testing.assert_allclose(x, [want, -want], atol=1e-5)
assert 1 <= stats["python_runs"] <= 2
