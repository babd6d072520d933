# /// case
# today = "ValueError"
# why = "There are fewer devices than rows."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
doubled = jax.pmap(lambda v: 2 * v)(jnp.ones(99))  # <- vmap-axes
# %% check
assert doubled.tolist() == [2] * 99
