# /// case
# today = "TraceContextError"
# needs = ["flax"]
# why = "A helper draws from global Rngs."
# ///
# %%
import jax, jax.numpy as jnp
from flax import nnx
rngs = nnx.Rngs(0)

def noise(x):
    return jax.random.normal(rngs(), x.shape)  # <- tracer-leak

@jax.jit
def f(x):
    return x + noise(x)
# %% doctor
a, b = f(jnp.ones(2)), f(jnp.ones(2))
# %% check
assert (a != b).all()
