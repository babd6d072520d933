# /// case
# today = "TypeError"
# why = "The loss comes with two metrics, which are not put into one tuple."
# ///
# %%
import jax
import jax.numpy as jnp

def objective(w, x):
    error = w * x - 1
    return jnp.mean(error**2), jnp.max(error), jnp.min(error)
# %% doctor
(loss, high, low), slope = jax.value_and_grad(objective, has_aux=True)(2.0, jnp.array([1.0, 2.0]))  # <- autodiff
# %% check
assert (loss, high, low, slope) == (5.0, 3.0, 1.0, 7.0)
