# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2009"
# today = "silent"
# why = "sample() splits self.key but never stores the new key, so each call redraws the same batch. Assign it back to self.key."
# ///
# %%
import jax, jax.numpy as jnp

class ReplayBuffer:
    def __init__(self, rewards, seed):
        self.rewards = rewards
        self.key = jax.random.key(seed)

    def sample(self, size):
        key, subkey = jax.random.split(self.key)  # <- key-reuse
        rows = jax.random.randint(subkey, (size,), 0, len(self.rewards))
        return self.rewards[rows]

buffer = ReplayBuffer(jnp.arange(100.0, 200.0), seed=1)
# %% doctor
batches = [buffer.sample(8) for _ in range(4)]
# %% check
rows = [tuple(b.tolist()) for b in batches]
assert len(rows) == len(set(rows)) == 4
assert all(len(r) == 8 and 100 <= min(r) and max(r) < 200 for r in rows)
