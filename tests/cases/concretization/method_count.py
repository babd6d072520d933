# /// case
# today = "IndexError"
# why = "A method's count is traced."
# ///
# %%
import jax, jax.numpy as jnp
from functools import partial

class Ranker:
    @partial(jax.jit, static_argnums=0)
    def best(self, scores, count=1):
        return jnp.sort(scores)[-count:]  # <- concretization
# %% doctor
out = Ranker().best(jnp.array([3, 1, 2]), count=2)
# %% check
assert out.tolist() == [2, 3]
