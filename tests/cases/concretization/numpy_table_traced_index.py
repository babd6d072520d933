# /// case
# needs = []
# source = "https://github.com/google-deepmind/distrax/issues/291"
# today = "TracerArrayConversionError"
# patch = true
# why = "__getitem__ indexes a NumPy array of row numbers with a traced index. Use a JAX array for the row numbers."
# ///
# %% file dists.py
import jax
import jax.numpy as jnp
import numpy as np

class Coins:
    def __init__(self, logits):
        self.logits = logits

    def __getitem__(self, index):
        rows = np.arange(self.logits.shape[0])[index]  # <- concretization
        return Coins(self.logits[rows])

    def mean(self):
        return jax.nn.sigmoid(self.logits)
# %%
import jax
import jax.numpy as jnp
from dists import Coins

@jax.jit
def best_two(logits):
    order = jnp.argsort(-logits)[:2]
    return Coins(logits)[order].mean()
# %% doctor
chances = best_two(jnp.log(jnp.array([1.0, 0.25, 3.0])))
# %% check
import numpy as np
assert np.allclose(chances, [0.75, 0.5])
