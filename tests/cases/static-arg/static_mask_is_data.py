# /// case
# today = "ValueError"
# why = "The numbers of the declaration are a range, and the static array is only data."
# ///
# %%
import jax, jax.numpy as jnp

masked = jax.jit(lambda x, mask: (x * mask).sum(), static_argnums=tuple(range(1, 2)))  # <- static-arg
# %% doctor
total = masked(jnp.ones(3), jnp.array([1, 0, 1]))  # <- static-arg
# %% check
assert total == 2
