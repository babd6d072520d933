# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/4151"
# today = "TraceContextError"
# why = "The lax.scan body closes over a module whose Dropout advances its RNG counter. Use nnx.scan with the module in the carry."
# ///
# %%
import jax
import jax.numpy as jnp
from flax import nnx

class Policy(nnx.Module):
    def __init__(self, rngs):
        self.drop = nnx.Dropout(0.5, rngs=rngs)

    def __call__(self, obs):
        return self.drop(obs)  # <- tracer-leak

policy = Policy(nnx.Rngs(0))
# %% doctor
def tick(total, obs):
    action = policy(obs)  # <- tracer-leak
    return total + action.sum(), action

total, actions = jax.lax.scan(tick, 0.0, jnp.ones((4, 32)))  # <- tracer-leak
afterwards = policy(jnp.ones(32))
# %% check
import numpy as np
rows = np.vstack([actions, afterwards])
assert rows.shape == (5, 32) and set(rows.ravel().tolist()) == {0.0, 2.0}
assert len({tuple(r) for r in rows.tolist()}) == 5 and float(total) == rows[:4].sum()
