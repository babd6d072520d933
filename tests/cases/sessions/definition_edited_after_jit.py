# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is about a long-lived kernel."
# why = "step was compiled from the first text of descend, so the smaller rate in the edited cell has no effect. Compile the new descend, without repeating the training."
# ///
# %%
import builtins
import jax, jax.numpy as jnp
import numpy as np

params = jnp.ones(3)
# %%
def descend(w):
    return w - 0.1 * w
# %%
step = jax.jit(descend)  # <- stale-capture
# %%
builtins.trainings = getattr(builtins, "trainings", 0) + 1
for _ in range(10):
    params = step(params)
# %% edit 2
def descend(w):  # <- stale-capture
    return w - 0.01 * w
# %% doctor
tuned = step(params)  # <- stale-capture
# %% check
np.testing.assert_allclose(tuned, np.full(3, 0.99 * 0.9 ** 10), rtol=1e-5)
np.testing.assert_allclose(params, np.full(3, 0.9 ** 10), rtol=1e-5)
assert builtins.trainings == 1
