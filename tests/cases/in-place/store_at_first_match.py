# /// case
# today = "TypeError"
# why = "The index holds a comparison, but is one position and no mask."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def clear_first(x):
    x[jnp.argmax(x > 1)] = 0.0  # <- in-place
    return x
# %% doctor
out = clear_first(jnp.array([1.0, 2.0, 3.0]))
# %% check
assert out.tolist() == [1, 0, 3]
