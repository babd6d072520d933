# /// case
# today = "TracerBoolConversionError"
# why = "One branch returns an integer, and the other has no derivative where it is left out."
# ///
# %%
import jax, jax.numpy as jnp

def sinc(x):
    if x == 0:  # <- concretization
        return 1
    return jnp.sin(x) / x
# %% doctor
slopes = jax.vmap(jax.grad(sinc))(jnp.array([0.0, jnp.pi]))
# %% check
assert jnp.allclose(slopes, jnp.array([0, -1 / jnp.pi]), atol=1e-5)
