# /// case
# today = "ValueError"
# why = "Every entry is `None`."
# ///
# %%
import jax, jax.numpy as jnp

# %% doctor
out = jax.vmap(lambda w, x: w @ x, in_axes=(None, None))(jnp.ones((2, 3)), jnp.ones((5, 3)))  # <- vmap-axes
# %% check
assert out.shape == (5, 2)
