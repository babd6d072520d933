# /// case
# today = "NonConcreteBooleanIndexError"
# why = "A mask is computed from a constant array inside jit."
# ///
# %%
import jax, jax.numpy as jnp

levels = jnp.array([0, 1, 1])

@jax.jit
def upper(x):
    chosen = levels > 0  # <- concretization
    return x[chosen]
# %% doctor
out = upper(jnp.arange(3))
# %% check
assert out.tolist() == [1, 2]
