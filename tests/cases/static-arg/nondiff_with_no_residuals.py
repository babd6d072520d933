# /// case
# today = "UnexpectedTracerError"
# why = "The bound is a tracer, and the forward rule saves nothing yet."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.custom_vjp, nondiff_argnums=(0,))  # <- static-arg
def clip_gradient(bound, x):
    return x

def forward(bound, x):
    return x, None

def backward(bound, _, g):
    return (jnp.clip(g, -bound, bound),)

clip_gradient.defvjp(forward, backward)
slope = jax.jit(jax.grad(lambda x, bound: 5 * clip_gradient(bound, x)))
# %% doctor
result = slope(1.0, jnp.array(2.0))
# %% check
assert result == 2
