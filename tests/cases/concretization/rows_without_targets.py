# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Masked rows are multiplied by a vector, under a gradient."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def loss(w, X, y):
    ok = ~jnp.isnan(y)
    X, y = X[ok], y[ok]  # <- concretization
    return jnp.mean((X @ w - y) ** 2)
# %% doctor
l, g = jax.value_and_grad(loss)(jnp.ones(2), jnp.ones((3, 2)), jnp.array([1.0, jnp.nan, 3.0]))
# %% check
assert l == 1 and jnp.isfinite(g).all()
