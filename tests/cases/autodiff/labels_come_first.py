# /// case
# today = "TypeError"
# why = "The derivative is taken of the labels, which stand before the weights."
# ///
# %%
import jax, jax.numpy as jnp

def cost(labels, weights):
    return weights[labels].sum()
# %% doctor
grads = jax.grad(cost)(jnp.array([1, 1]), jnp.ones(2))  # <- autodiff
# %% check
assert grads.tolist() == [0, 2]
