# /// case
# needs = ["flax"]
# today = "TypeError"
# why = "Each head's parameters are made in one branch alone."
# ///
# %%
import jax, jax.numpy as jnp
import flax.linen as nn
# %% doctor
class Heads(nn.Module):
    def setup(self):
        self.left, self.right = nn.Dense(1, kernel_init=nn.initializers.ones), nn.Dense(1, kernel_init=nn.initializers.zeros)
    def __call__(self, which, v):
        heads = [lambda m, v: m.left(v), lambda m, v: m.right(v)]  # <- branch-mismatch
        return nn.switch(which, heads, self, v)
weights = Heads().init(jax.random.key(0), 0, jnp.ones(2))
# %% check
assert [Heads().apply(weights, i, jnp.ones(2)).tolist() for i in (0, 1)] == [[2], [0]]
