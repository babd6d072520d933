# /// case
# today = "TypeError"
# why = "The grid comes from arange."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
slopes = jax.vmap(jax.grad(lambda x: 0.5 * x**2))(jnp.arange(3))  # <- autodiff
# %% check
assert slopes.tolist() == [0, 1, 2]
