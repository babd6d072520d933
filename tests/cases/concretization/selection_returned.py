# /// case
# today = "NonConcreteBooleanIndexError"
# patch = false
# why = "The selection itself is the result, so no patch keeps its meaning."
# ///
# %%
import jax, jax.numpy as jnp

positives = jax.jit(lambda x: x[x > 0])  # <- concretization
# %% doctor
out = positives(jnp.array([-2.0, 3.0]))
# %% check
assert out.tolist() == [3.0]
