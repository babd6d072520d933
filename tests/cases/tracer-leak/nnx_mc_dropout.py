# /// case
# set = "casebook"
# needs = ["flax"]
# source = "https://github.com/google/flax/issues/5116"
# today = "silent"
# why = "Plain jax.jit drops the update to the Dropout layer's RNG counter, so every Monte Carlo sample uses the same mask. Use nnx.jit."
# ///
# %%
import jax.numpy as jnp
from jax import jit
from flax import nnx

class Head(nnx.Module):
    def __init__(self, rngs):
        self.dropout = nnx.Dropout(rate=0.5, rngs=rngs)

    def __call__(self, x):
        return self.dropout(x)  # <- tracer-leak

def forward(head, x):
    return head(x)  # <- tracer-leak

head = Head(nnx.Rngs(dropout=1))
sample = jit(forward)  # <- tracer-leak
# %% doctor
draws = jnp.stack([sample(head, jnp.ones(32)) for _ in range(4)])
uncertainty = draws.std(axis=0).mean()
# %% check
assert len({tuple(r) for r in draws.tolist()}) == 4 and float(uncertainty) > 0.3
assert set(draws.ravel().tolist()) == {0.0, 2.0}
