# /// case
# today = "UnexpectedTracerError"
# needs = ["flax", "numpyro==0.20.1"]
# why = "This NumPyro shares a module's plain arrays between traces."
# ///
# %%
import jax, jax.numpy as jnp, numpyro, numpyro.distributions as dist
from flax import nnx
from numpyro.contrib.module import random_nnx_module
from numpyro.infer import MCMC, NUTS

class Basis(nnx.Module):
    def __init__(self):
        self.centres = jnp.linspace(0.0, 1.0, 2)  # <- tracer-leak
        self.mix = nnx.Linear(2, 1, rngs=nnx.Rngs(0))

    def __call__(self, t):
        return self.mix(jnp.exp(-((t - self.centres) ** 2)))

basis = Basis()

def model(t):
    curve = random_nnx_module("curve", basis, prior=dist.Normal())
    numpyro.sample("y", dist.Normal(numpyro.deterministic("fit", curve(t))), obs=t)
# %% doctor
mcmc = MCMC(NUTS(model, max_tree_depth=1), num_warmup=2, num_samples=2, progress_bar=False)
mcmc.run(jax.random.key(0), jnp.ones(1))
# %% check
assert mcmc.get_samples()["fit"].shape == (2, 1)
