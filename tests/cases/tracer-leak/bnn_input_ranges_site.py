# /// case
# set = "casebook"
# needs = ["flax", "numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/issues/1999"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "NUTS shares a mutable site between its traces and numpyro copies only the outer dict, so the write to the inner dict keeps a tracer for the next trace. Keep the widened range in a local, or replace the inner dict whole."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from flax import nnx
from numpyro.contrib.module import random_nnx_module
from numpyro.infer import MCMC, NUTS
from numpyro.primitives import mutable

class Regressor(nnx.Module):
    def __init__(self, rngs):
        self.head = nnx.Linear(2, 1, rngs=rngs)

    def __call__(self, x, lower, upper):
        return self.head((x - lower) / (upper - lower))[:, 0]

regressor = Regressor(nnx.Rngs(0))

def bnn(x, y):
    net = random_nnx_module("net", regressor, prior=dist.Normal())
    site = mutable("scaler", {"range": {"lower": jnp.array([0.0, 10.0]), "upper": jnp.array([1.0, 20.0])}})
    bounds = site["range"]  # <- tracer-leak
    bounds["upper"] = jnp.maximum(bounds["upper"], x.max(axis=0))  # <- tracer-leak
    mean = numpyro.deterministic("mean", net(x, bounds["lower"], bounds["upper"]))
    numpyro.sample("y", dist.Normal(mean, 1.0), obs=y)
# %% doctor
x = jnp.array([[0.0, 10.0], [1.0, 20.0], [2.0, 30.0]])
y = jnp.array([0.0, 0.5, 1.0])
mcmc = MCMC(NUTS(bnn, max_tree_depth=2), num_warmup=5, num_samples=5, progress_bar=False)
mcmc.run(jax.random.key(0), x, y)
samples = mcmc.get_samples()
# %% check
import numpy as np
kernel, bias = samples["net/head.kernel"], samples["net/head.bias"]
assert kernel.shape == (5, 2, 1) and set(samples) == {"mean", "net/head.kernel", "net/head.bias"}
expected = kernel.sum(axis=1) * np.array([0.0, 0.5, 1.0]) + bias
assert np.allclose(samples["mean"], expected, atol=1e-5)
