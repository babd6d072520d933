# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Two arrays are selected by one mask, and what it leaves out is NaN."
# ///
# %%
import jax, jax.numpy as jnp

def loss(w, x, y):
    known = ~jnp.isnan(y)
    errors = (w * x)[known] - y[known]  # <- concretization
    return jnp.sum(errors**2) / len(errors)
# %% doctor
slope = jax.jit(jax.grad(loss))(1.0, jnp.array([1.0, 2.0, 3.0]), jnp.array([0.0, jnp.nan, 2.0]))
# %% check
assert slope == 4.0
