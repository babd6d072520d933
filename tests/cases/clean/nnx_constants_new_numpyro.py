# /// case
# set = "casebook"
# needs = ["flax", "numpyro>=0.21"]
# source = "original"
# today = "clean"
# scorer_only = "It is slow."
# why = "The code is right. It failed only through a fault in numpyro up to 0.20.1, mended in 0.21.0."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from flax import nnx
from numpyro.contrib.module import random_nnx_module
from numpyro.infer import MCMC, NUTS

class ScaledRegressor(nnx.Module):
    def __init__(self, ranges, rngs):
        self.lower = jnp.array([lo for lo, hi in ranges])
        self.upper = jnp.array([hi for lo, hi in ranges])
        self.head = nnx.Linear(len(ranges), 1, rngs=rngs)

    def __call__(self, x):
        lower = jnp.broadcast_to(self.lower, x.shape)
        upper = jnp.broadcast_to(self.upper, x.shape)
        return self.head((x - lower) / (upper - lower))[:, 0]

regressor = ScaledRegressor([(0.0, 2.0), (10.0, 30.0)], nnx.Rngs(0))

def bnn(x, y):
    net = random_nnx_module("net", regressor, prior=dist.Normal())
    mean = numpyro.deterministic("mean", net(x))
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
