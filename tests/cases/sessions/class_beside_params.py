# /// case
# set = "casebook"
# source = "original"
# today = "ValueError"
# scorer_only = "It is about a long-lived kernel."
# why = "A plain dataclass has no hash and cannot be a static argument. Declare it frozen. Its cell also makes params, which were trained later and must not be reset."
# ///
# %%
import builtins
from dataclasses import dataclass
from functools import partial
import jax, jax.numpy as jnp
import numpy as np
# %%
@dataclass  # <- static-arg
class Pooling:  # <- static-arg
    width: int = 2

params = {"w": jnp.zeros(3)}
# %%
builtins.trainings = getattr(builtins, "trainings", 0) + 1
train = jax.jit(lambda p: {"w": p["w"] + 0.05 * (1 - p["w"])})
for _ in range(20):
    params = train(params)
# %% doctor
@partial(jax.jit, static_argnums=1)  # <- static-arg
def pool(x, settings):
    return x.reshape(-1, settings.width).mean(1)

pooled = pool(jnp.arange(6.0), Pooling(width=3))
# %% check
assert pooled.tolist() == [1, 4]
np.testing.assert_allclose(params["w"], np.full(3, 1 - 0.95 ** 20), rtol=1e-5)
assert builtins.trainings == 1
