# /// case
# set = "casebook"
# needs = ["numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/issues/2000"
# today = "clean"
# scorer_only = "It is slow."
# why = "Ordinary NUTS, run inside jit. numpyro keeps tracers in its own handler objects and caches, which jax.checking_leaks reports, but none is ever read again."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

def model(data):
    loc = numpyro.sample("loc", dist.Normal(0.0, 10.0))
    numpyro.deterministic("twice", 2 * loc)
    with numpyro.plate("rows", len(data)):
        numpyro.sample("obs", dist.Normal(loc, 0.5), obs=data)

@jax.jit
def infer(key, data):
    mcmc = MCMC(NUTS(model, max_tree_depth=3), num_warmup=40, num_samples=40, progress_bar=False)
    mcmc.run(key, data)
    return mcmc.get_samples()
# %% doctor
samples = infer(jax.random.key(0), jnp.array([2.5, 3.0, 3.5]))
# %% check
assert abs(float(samples["loc"].mean()) - 3) < 0.5 and jnp.allclose(samples["twice"], 2 * samples["loc"])
