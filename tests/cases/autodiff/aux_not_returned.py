# /// case
# today = "TypeError"
# why = "has_aux is left over from an earlier version of the function."
# ///
# %%
import jax, jax.numpy as jnp

def cost(w):
    return w**2
# %% doctor
value, slope = jax.value_and_grad(cost, has_aux=True)(3.0)  # <- autodiff
# %% check
assert (value, slope) == (9, 6)
