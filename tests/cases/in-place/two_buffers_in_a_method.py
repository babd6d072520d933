# /// case
# today = "TypeError"
# why = "A method assigns to the items of two arrays."
# ///
# %%
import jax, jax.numpy as jnp

class Buffer:
    def __init__(self):
        self.obs = jnp.zeros((3, 2))
        self.rew = jnp.zeros(3)
        self.i = 0

    def add(self, o, r):
        self.obs[self.i] = o  # <- in-place
        self.rew[self.i] = r
        self.i += 1
b = Buffer()
# %% doctor
b.add(jnp.ones(2), 2.0)
# %% check
assert b.rew[0] == 2 and b.obs.sum() == 2
