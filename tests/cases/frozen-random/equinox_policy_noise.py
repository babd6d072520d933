# /// case
# set = "casebook"
# needs = ["equinox"]
# source = "original"
# today = "silent"
# why = "The policy draws its noise from NumPy while it is traced, so every action gets the same noise. Pass a fresh key to each call."
# ///
# %%
import equinox as eqx
import jax, jax.numpy as jnp
import numpy as np

class NoisyPolicy(eqx.Module):
    w: jax.Array

    def __call__(self, x):
        return self.w * x + np.random.normal()  # <- frozen-random

@eqx.filter_jit
def act(policy, x):
    return policy(x)
# %% doctor
agent = NoisyPolicy(jnp.array(5.0))
actions = [float(act(agent, jnp.ones(()))) for _ in range(40)]
# %% check
assert len(set(actions)) > 35 and abs(np.mean(actions) - 5) < 0.8 and 0.4 < np.std(actions) < 1.7
