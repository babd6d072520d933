# /// case
# needs = ["flax"]
# today = "ValueError | TypeError"
# why = "NNX refuses the list before JAX sees it."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx
# %% doctor
count, value = nnx.while_loop(lambda c: c[0] < 2, lambda c: (c[0] + 1, c[1] * 2), [0, jnp.ones(1)])  # <- carry-mismatch
# %% check
assert count == 2 and value.tolist() == [4]
