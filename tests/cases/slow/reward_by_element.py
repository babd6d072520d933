# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "Each reward is indexed and read from the device on its own, 2,560 times in all. Sum on the device and read once."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

rollout = jax.jit(lambda key: jax.random.normal(key, (16, 8)))

def total_reward(rewards):
    return sum(float(rewards[t, n]) for t in range(16) for n in range(8))  # <- slow
# %% doctor
keys = jax.random.split(jax.random.key(0), 20)
totals = [total_reward(rollout(key)) for key in keys]
# %% check
from unittest import mock

np.testing.assert_allclose(totals, [np.asarray(rollout(key)).sum() for key in keys], atol=1e-3)
rewards = rollout(keys[0])
Array = type(rewards)
with (
    mock.patch.object(Array, "__getitem__", lambda a, i, f=Array.__getitem__: (touches.append(1), f(a, i))[1]),
    mock.patch.object(Array, "__float__", lambda a, f=Array.__float__: (touches.append(1), f(a))[1]),
):
    touches = []
    total_reward(rewards)
assert len(touches) <= 4
