# /// case
# today = "TypeError"
# why = "The function returns a metric that this caller does not unpack."
# ///
# %%
import jax, jax.numpy as jnp

def cost(w):
    return w**2, {"size": w}
# %% doctor
slope = jax.grad(cost)(3.0)  # <- autodiff
# %% check
assert slope == 6
