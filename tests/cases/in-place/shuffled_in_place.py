# /// case
# today = "TypeError"
# patch = false
# why = "`random.shuffle` swaps the items of a JAX array."
# ///
# %%
import jax, jax.numpy as jnp
import random

order = jnp.arange(8)
# %% doctor
random.shuffle(order)  # <- in-place
# %% check
assert sorted(order.tolist()) == list(range(8))
