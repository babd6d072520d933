# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is about a long-lived kernel."
# why = "perturb draws from NumPy inside jit, so all candidates are equal. Pass a fresh key. Its cell was run again, so step wraps an older copy of it and must be made again, without repeating the training."
# ///
# %%
import builtins
import jax, jax.numpy as jnp
import numpy as np
# %%
def perturb(w):
    return w + 0.1 * np.random.normal(size=w.shape)  # <- frozen-random
# %%
step = jax.jit(perturb)
# %%
builtins.trainings = getattr(builtins, "trainings", 0) + 1
params = jnp.zeros(50)
for _ in range(10):
    params = params + 0.5 * (1 - params)
# %% edit 2
def perturb(w):
    return w + 0.1 * np.random.normal(size=w.shape)  # <- frozen-random
# %% doctor
candidates = np.array([step(params) for _ in range(3)])
# %% check
assert 0.06 < np.std(candidates - np.asarray(params)) < 0.14
assert np.std(candidates[0] - candidates[1]) > 0.05 and np.std(candidates[1] - candidates[2]) > 0.05
np.testing.assert_allclose(params, np.full(50, 1 - 0.5 ** 10), rtol=1e-6)
assert builtins.trainings == 1
