# /// case
# today = "UnexpectedTracerError  |  TypeError"
# why = "The JVP rule is left holding a tracer of the jit."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.custom_jvp, nondiff_argnums=(1,))  # <- static-arg
def step(x, slope):
    return jnp.sign(x)

@step.defjvp
def step_jvp(slope, primals, tangents):
    (x,), (dx,) = primals, tangents
    return jnp.sign(x), slope * dx

@jax.jit
def fire(x, slopes):
    return step(x, slopes).sum()
# %% doctor
g = jax.grad(fire)(jnp.ones(2), jnp.array([2.0, 3.0]))
# %% check
assert g.tolist() == [2, 3]
