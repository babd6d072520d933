# /// case
# today = "UnexpectedTracerError"
# why = "The mask is data, and custom_vjp holds it static."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.custom_vjp, nondiff_argnums=(1,))  # <- static-arg
def square(x, mask):
    return x**2

def forward(x, mask):
    return x**2, x

def backward(mask, x, g):
    return (2 * x * g * mask,)

square.defvjp(forward, backward)
# %% doctor
slope = jax.jit(jax.grad(lambda x, mask: square(x, mask).sum()))(jnp.ones(2), jnp.array([1.0, 0.0]))
# %% check
assert slope.tolist() == [2, 0]
