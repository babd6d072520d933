# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/975"
# today = "AttributeError"
# why = "The module's method is named forward, as in PyTorch, so init finds no __call__. Name it __call__."
# ///
# %%
import jax, jax.numpy as jnp
from flax import linen as nn

class Tally(nn.Module):  # <- library-use
    def setup(self):
        self.adder = nn.Dense(1, kernel_init=nn.initializers.ones)

    def forward(self, votes):  # <- library-use
        return self.adder(votes)

votes = jnp.array([3.0, 4.0, 5.0])
# %% doctor
total, variables = Tally().init_with_output(jax.random.key(0), votes)
# %% check
assert total.tolist() == [12.0]
