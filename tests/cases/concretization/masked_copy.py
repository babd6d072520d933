# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Elements under a traced mask are copied from another array."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def fill(x, y):
    gaps = jnp.isnan(x)
    x[gaps] = 2 * y[gaps]  # <- concretization
    return x
# %% doctor
out = fill(jnp.array([1.0, jnp.nan]), jnp.array([5.0, 6.0]))
# %% check
assert out.tolist() == [1, 12]
