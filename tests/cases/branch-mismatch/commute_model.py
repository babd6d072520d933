# /// case
# set = "casebook"
# needs = ["numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/issues/1763"
# today = "TypeError"
# scorer_only = "It is slow."
# why = "Only the rainy branch of numpyro's cond has the 'jam' sample site, so the branches' traces differ in structure. Sample it before the cond and use it in one branch."
# ///
# %%
import jax
import numpyro
import numpyro.distributions as dist
from numpyro.contrib.control_flow import cond
from numpyro.infer import Predictive

def commute():
    rain = numpyro.sample("rain", dist.Bernoulli(0.5))

    def wet(_):
        jam = numpyro.sample("jam", dist.Bernoulli(0.5))  # <- branch-mismatch
        return numpyro.sample("minutes", dist.Normal(30.0 + 20.0 * jam, 0.1))

    def dry(_):
        return numpyro.sample("minutes", dist.Normal(20.0, 0.1))

    return cond(rain == 1, wet, dry, None)  # <- branch-mismatch
# %% doctor
prior = Predictive(commute, num_samples=200)(jax.random.PRNGKey(0))
# %% check
import numpy as np
_rain, _m = np.asarray(prior["rain"]) == 1, np.round(np.asarray(prior["minutes"]) / 10) * 10
assert _m.shape == (200,) and set(_m[~_rain].tolist()) == {20} and set(_m[_rain].tolist()) == {30, 50}
assert 0.3 < (_m[_rain] == 50).mean() < 0.7
