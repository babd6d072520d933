# /// case
# today = "NotImplementedError"
# why = "`jnp.fill_diagonal` is called as NumPy's is."
# ///
# %%
import jax, jax.numpy as jnp

d = jnp.ones((2, 2))
# %% doctor
jnp.fill_diagonal(d, 0.0)  # <- in-place
# %% check
assert d.sum() == 2
