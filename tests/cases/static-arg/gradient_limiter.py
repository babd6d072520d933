# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/2912"
# today = "UnexpectedTracerError"
# why = "An array-valued limit is listed in custom_vjp's nondiff_argnums, which is for static values, and under jit it is a tracer. Pass it as an ordinary argument (saved as a residual, cotangent None), or make it static in the jit."
# ///
# %%
from functools import partial
import jax
import jax.numpy as jnp

@partial(jax.custom_vjp, nondiff_argnums=(0,))  # <- static-arg
def limit_backward(limit, x):
    return x

def limit_fwd(limit, x):
    return x, None

def limit_bwd(limit, _, g):
    return (jnp.clip(g, -limit, limit),)

limit_backward.defvjp(limit_fwd, limit_bwd)
# %% doctor
@jax.jit  # <- static-arg
def update(w, limit):
    g = jax.grad(lambda w: jnp.sum(limit_backward(limit, w) ** 2))(w)  # <- static-arg
    return w - 0.5 * g

w0 = jnp.array([0.25, -3.0, 4.0])
tight = update(w0, 1.0)
loose = update(w0, 7.0)
# %% check
assert tight.tolist() == [0.0, -2.5, 3.5] and loose.tolist() == [0.0, 0.0, 0.5]
