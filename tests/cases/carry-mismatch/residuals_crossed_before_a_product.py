# /// case
# today = "TypeError"
# why = "The targets are a column, so the residuals are a square, and the product hands its size on to the weights."
# ///
# %%
import jax
import jax.numpy as jnp
def fit(features, targets):
    def descend(_, w):
        residuals = features @ w - targets  # <- carry-mismatch
        return w - 0.25 * residuals @ features

    return jax.lax.fori_loop(0, 2, descend, jnp.zeros(1))
# %% doctor
w = fit(jnp.ones((2, 1)), jnp.array([[1.0], [3.0]]))
# %% check
assert w.tolist() == [1.5]
