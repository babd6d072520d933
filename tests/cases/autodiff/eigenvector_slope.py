# /// case
# today = "NotImplementedError"
# patch = false
# why = "JAX has no rule for the eigenvectors of a general matrix."
# ///
# %%
import jax, jax.numpy as jnp

def leading(a):
    return jnp.linalg.eig(a)[1][0, 0].real  # <- autodiff
# %% doctor
grads = jax.grad(leading)(jnp.diag(jnp.array([1.0, 2.0])))
# %% check
assert grads.shape == (2, 2)
