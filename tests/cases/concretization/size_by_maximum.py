# /// case
# today = "TypeError"
# why = "A size is the `jnp.maximum` of two shapes."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def longer(a, b):
    return jnp.zeros(jnp.maximum(a.shape[0], b.shape[0]))  # <- concretization
# %% doctor
out = longer(jnp.ones(2), jnp.ones(3))
# %% check
assert out.shape == (3,)
