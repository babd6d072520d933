# /// case
# today = "ValueError"
# why = "The static axes are a comprehension."
# ///
# %%
import jax, jax.numpy as jnp

pooled = jax.jit(lambda x, axes: x.sum(axis=axes), static_argnames="axes")
x = jnp.ones((2, 3, 4))
# %% doctor
totals = pooled(x, axes=[axis for axis in range(1, x.ndim)])  # <- static-arg
# %% check
assert totals.tolist() == [12, 12]
