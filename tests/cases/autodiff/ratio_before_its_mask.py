# /// case
# today = "silent"
# why = "The division stands above the test that selects it, in a jitted helper."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def sinc(x):
    ratio = jnp.sin(x) / x  # <- autodiff
    at_zero = x == 0
    return jnp.where(at_zero, 1.0, ratio)
# %% doctor
slopes = jax.jit(jax.grad(lambda x: sinc(x).sum()))(jnp.array([0.0, jnp.pi]))
# %% check
assert jnp.allclose(slopes, jnp.array([0, -1 / jnp.pi]), atol=1e-5)
