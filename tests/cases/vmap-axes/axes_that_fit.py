# /// case
# today = "clean"
# why = "A keyword argument is meant to be mapped."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
out = jax.vmap(lambda a, b, c: a * b + c, in_axes=(1, None))(jnp.ones((1, 3)), 2.0, c=jnp.arange(3))
# %% check
assert out.tolist() == [[2], [3], [4]]
