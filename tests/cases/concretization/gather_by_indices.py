# /// case
# today = "ConcretizationTypeError"
# why = "The indices of a test only select for a sum."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def heavy_total(x):
    heavy = jnp.where(x > 1)[0]  # <- concretization
    return x[heavy].sum()
# %% doctor
out = heavy_total(jnp.array([1.0, 2.0, 3.0]))
# %% check
assert out == 5
