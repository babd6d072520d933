# /// case
# today = "clean"
# why = "Both arguments lose one entry, at opposite ends."
# ///
# %%
import jax
import jax.numpy as jnp
# %% doctor
x = jnp.array([1.0, 3.0, 6.0])
steps = jax.vmap(jnp.subtract)(x[1:], x[:-1])
# %% check
assert steps.tolist() == [2, 3]
