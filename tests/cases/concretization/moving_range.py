# /// case
# today = "ConcretizationTypeError"
# why = "arange has traced ends and a fixed length."
# ///
# %%
import jax, jax.numpy as jnp

def window(start):
    return 2 * jnp.arange(start, start + 2)  # <- concretization
# %% doctor
out = jax.vmap(window)(jnp.array([0, 3]))
# %% check
assert out.tolist() == [[0, 2], [6, 8]]
