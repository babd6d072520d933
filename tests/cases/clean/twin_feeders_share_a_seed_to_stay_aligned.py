# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Two feeders start from one seed on purpose, so that pictures and captions are picked in step. Each advances its own key correctly."
# ///
# %%
import jax, jax.numpy as jnp

class Feeder:
    def __init__(self, rows, seed=jax.random.PRNGKey(5)):
        self.rows = rows
        self.state = seed

    def take(self, count):
        self.state, fresh = jax.random.split(self.state)
        return self.rows[jax.random.randint(fresh, (count,), 0, len(self.rows))]
# %% doctor
pictures = Feeder(jnp.arange(50.0))
captions = Feeder(jnp.arange(50.0) + 100)
pairs = []
for _ in range(4):
    left = pictures.take(6)
    right = captions.take(6)
    pairs.append((left, right))
# %% check
assert all((right - left == 100).all() for left, right in pairs)
assert len({tuple(left.tolist()) for left, _ in pairs}) == 4
