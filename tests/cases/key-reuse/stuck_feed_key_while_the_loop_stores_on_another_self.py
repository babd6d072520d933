# /// case
# set = "casebook"
# source = "original"
# today = "silent"
# why = "`__getitem__` splits `self.state` and puts the new key in a local, so `next` gives the same rows for ever. Store it back on `self`. The loop assigns to an attribute of another object, also named `self`."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

class Feed:
    def __init__(self, rows, state):
        self.rows = rows
        self.state = state

    def __getitem__(self, _):
        state, fresh = jax.random.split(self.state)  # <- key-reuse
        return self._pick(fresh)

    @partial(jax.jit, static_argnums=0)
    def _pick(self, fresh):
        return self.rows[jax.random.randint(fresh, (6,), 0, len(self.rows))]

class Fitter:
    level = 0.0

    def drain(self, feed, rounds):
        stream = iter(feed)
        seen = []
        for _ in range(rounds):
            rows = next(stream)
            self.level = self.level + rows.mean()
            seen.append(tuple(rows.tolist()))
        return seen
# %% doctor
seen = Fitter().drain(Feed(jnp.arange(90.0), jax.random.PRNGKey(2)), 5)
# %% check
assert len(set(seen)) == 5
