# /// case
# today = "silent"
# why = "A scanned lambda takes the drift as its input, and closes over the key."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

key = jax.random.key(1)
drift = jnp.zeros(4)
# %% doctor
_, kicks = lax.scan(lambda x, d: (x, d + jax.random.normal(key)), 0.0, drift)  # <- key-reuse
# %% check
assert len(set(kicks.tolist())) == 4
