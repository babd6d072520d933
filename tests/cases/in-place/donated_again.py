# /// case
# today = "RuntimeError | ValueError | XlaRuntimeError | JaxRuntimeError"
# why = "The loop passes the first value again, and not the result."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
advance = jax.jit(lambda level, rain: (level + rain, rain), donate_argnames="level")
level = jnp.zeros(2)
for rain in (1.0, 2.0):
    next_level, fallen = advance(level, rain)  # <- in-place
# %% check
assert next_level.tolist() == [3, 3]
