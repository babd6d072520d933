# /// case
# today = "RuntimeError | ValueError | XlaRuntimeError | JaxRuntimeError"
# why = "The result of a donating call is dropped."
# ///
# %%
import jax, jax.numpy as jnp

step = jax.jit(lambda x: x + 1, donate_argnums=0)
# %% doctor
x = jnp.zeros(3)
step(x)  # <- in-place
total = x.sum()
# %% check
assert total == 3
