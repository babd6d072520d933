# /// case
# today = "TypeError"
# why = "An integer step count rides along with the weights."
# ///
# %%
import jax, jax.numpy as jnp

state = {"w": jnp.array(2.0), "step": jnp.array(1, jnp.int32)}
# %% doctor
grads = jax.grad(lambda s: s["w"] ** 2)(state)  # <- autodiff
# %% check
assert grads["w"] == 4
