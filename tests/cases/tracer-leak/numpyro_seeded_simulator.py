# /// case
# set = "casebook"
# needs = ["numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/issues/1753"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "A numpyro seed handler is stateful: entered outside the jit, it has its key replaced by a tracer when the jitted function samples. Enter the handler inside the function, from a key argument."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist

@jax.jit  # <- tracer-leak
def read(level):
    return numpyro.sample("reading", dist.Normal(level, 0.1))  # <- tracer-leak
# %% doctor
with numpyro.handlers.seed(rng_seed=0):  # <- tracer-leak
    first = read(jnp.full(3, 5.0))
    second = read(jnp.full(3, 5.0))
    longer = read(jnp.full(5, -5.0))
# %% check
import numpy as np
assert np.allclose(first, 5, atol=0.7) and np.allclose(second, 5, atol=0.7) and np.allclose(longer, -5, atol=0.7)
assert not np.allclose(first, second) and longer.shape == (5,)
