# /// case
# today = "UnexpectedTracerError"
# why = "The cached value rests on a traced argument, so it cannot be evaluated at once."
# ///
# %%
import jax, jax.numpy as jnp

class GP:
    def __init__(self): self._chol = None
    def solve(self, K, y):
        if self._chol is None:
            self._chol = jnp.linalg.cholesky(K)  # <- tracer-leak
        return jax.scipy.linalg.cho_solve((self._chol, True), y)
gp = GP()
# %% doctor
a = jax.jit(gp.solve)(4 * jnp.eye(2), jnp.ones(2))
b = gp.solve(4 * jnp.eye(2), jnp.ones(2))
