# /// case
# today = "TypeError"
# why = "The caller unpacks auxiliary data that grad is not told of."
# ///
# %%
import jax, jax.numpy as jnp

def cost(w):
    return w**2, w + 1, w + 2

both = jax.jit(jax.value_and_grad(cost))  # <- autodiff
# %% doctor
(value, above, further), slope = both(3.0)
# %% check
assert (value, above, further, slope) == (9, 4, 5, 6)
