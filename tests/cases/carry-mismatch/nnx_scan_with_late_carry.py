# /// case
# today = "TypeError"
# needs = ["flax"]
# why = "The carry of an NNX scan is its second argument, and starts as integers."
# ///
# %%
import jax
import jax.numpy as jnp
from flax import nnx

@nnx.scan(in_axes=(0, nnx.Carry), out_axes=nnx.Carry)
def smooth(reading, level):
    return 0.5 * level + 0.5 * reading
# %% doctor
level = smooth(jnp.ones((2, 3)), jnp.zeros(3, dtype=int))  # <- carry-mismatch
# %% check
assert level.tolist() == [0.75] * 3
