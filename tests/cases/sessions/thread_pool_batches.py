# /// case
# set = "casebook"
# source = "original"
# today = "ValueError"
# scorer_only = "It is about a long-lived kernel."
# why = "A list has no hash and cannot be a static argument. Pass the axes as a tuple. The cell prepares its batches in a thread pool, and the recordings must not be loaded again."
# ///
# %%
import builtins
from functools import partial
from multiprocessing.pool import ThreadPool
import jax, jax.numpy as jnp
import numpy as np
# %%
builtins.loads = getattr(builtins, "loads", 0) + 1
recordings = [np.arange(12, dtype="float32") + 10 * i for i in range(4)]
# %%
@partial(jax.jit, static_argnames="axes")  # <- static-arg
def average(batch, axes):
    return jnp.mean(batch, axis=axes)
# %% doctor
with ThreadPool(2) as pool:
    batches = pool.map(lambda recording: recording.reshape(3, 4), recordings)
means = average(np.stack(batches), axes=[1, 2])  # <- static-arg
# %% check
np.testing.assert_allclose(means, [5.5, 15.5, 25.5, 35.5], rtol=1e-6)
assert builtins.loads == 1
