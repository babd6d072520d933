# /// case
# today = "ConcretizationTypeError"
# why = "Only the first of the indices is wanted."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def crossing(x):
    return jnp.where(x > 1)[0][0]  # <- concretization
# %% doctor
out = crossing(jnp.array([0.0, 2.0, 3.0]))
# %% check
assert out == 1
