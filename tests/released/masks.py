import jax
import jax.numpy as jnp


@jax.jit
def make_mask(x, n):
    return x[:, None] > jnp.arange(n)
