# /// case
# today = "TypeError"
# why = "An elementwise lambda is differentiated over a whole grid."
# ///
# %%
import jax
import jax.numpy as jnp

grid = jnp.arange(3.0)
# %% doctor
slopes = jax.grad(lambda t: t**2 + t)(grid)  # <- autodiff
# %% check
assert slopes.tolist() == [1.0, 3.0, 5.0]
