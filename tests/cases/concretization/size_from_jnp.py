# /// case
# today = "TypeError"
# why = "A size is computed from a shape with jnp."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def flatten(x):
    sides = jnp.array(x.shape[1:])
    width = jnp.prod(sides)  # <- concretization
    return x.reshape(-1, width)
# %% doctor
out = flatten(jnp.ones((2, 3, 2)))
# %% check
assert out.shape == (2, 6)
