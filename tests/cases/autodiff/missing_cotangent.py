# /// case
# today = "TypeError"
# why = "The backward rule returns one cotangent for two arguments."
# ///
# %%
import jax, jax.numpy as jnp

@jax.custom_vjp
def limited(x, limit):
    return x

def backward(limit, g):
    return jnp.clip(g, -limit, limit)  # <- autodiff

limited.defvjp(lambda x, limit: (x, limit), backward)
# %% doctor
slope = jax.grad(lambda x: 5 * limited(x, 2.0))(1.0)
# %% check
assert slope == 2
