# /// case
# today = "TypeError"
# why = "The inner gradient is a vector, so the outer one must be a Jacobian."
# ///
# %%
import jax
import jax.numpy as jnp

def u(x):
    return jnp.sum(x ** 3)
# %% doctor
hess = jax.grad(jax.grad(u))(jnp.ones(2))  # <- autodiff
# %% check
assert hess.shape == (2, 2)
