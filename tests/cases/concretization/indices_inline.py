# /// case
# today = "ConcretizationTypeError"
# why = "Indices from `where` select at once."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def gains(x):
    return x[jnp.where(x > 0)].sum()  # <- concretization
# %% doctor
out = gains(jnp.array([1.0, -2.0, 3.0]))
# %% check
assert out == 4
