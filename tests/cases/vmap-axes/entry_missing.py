# /// case
# today = "ValueError"
# why = "The third argument has no entry."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def error(slope, x, y):
    return slope * x - y
errors = jax.vmap(error, (None, 0))(2.0, jnp.arange(3.0), jnp.arange(3.0))  # <- vmap-axes
# %% check
assert errors.tolist() == [0, 1, 2]
