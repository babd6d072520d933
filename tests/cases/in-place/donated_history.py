# /// case
# today = "RuntimeError | ValueError | XlaRuntimeError | JaxRuntimeError"
# why = "The list keeps the very buffers that are donated."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
grow = jax.jit(lambda size: size * 2, donate_argnums=0)
size, history = jnp.ones(1), []
for _ in range(2):
    history.append(size)  # <- in-place
    size = grow(size)
sizes = [float(each[0]) for each in history]
# %% check
assert sizes == [1, 2]
