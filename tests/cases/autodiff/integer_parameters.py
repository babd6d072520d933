# /// case
# today = "TypeError"
# why = "The parameters are written as integers."
# ///
# %%
import jax, jax.numpy as jnp

line = {"slope": 2, "offset": -1}  # <- autodiff
# %% doctor
grads = jax.grad(lambda p: (3.0 * p["slope"] + p["offset"]) ** 2)(line)
# %% check
assert grads == {"slope": 30, "offset": 10}
