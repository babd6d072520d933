# /// case
# today = "TypeError"
# why = "The value of the pair still has an element for each example."
# ///
# %%
import jax
import jax.numpy as jnp

def loss_fn(w, x):
    predicted = w * x
    return (predicted - 1) ** 2, predicted  # <- autodiff
# %% doctor
slope, predicted = jax.grad(loss_fn, has_aux=True)(2.0, jnp.array([1.0, 2.0]))
# %% check
assert slope == 7.0 and predicted.tolist() == [2.0, 4.0]
