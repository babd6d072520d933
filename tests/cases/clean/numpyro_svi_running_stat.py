# /// case
# set = "casebook"
# needs = ["numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/pull/2001"
# today = "clean"
# scorer_only = "It is slow."
# why = "SVI threads a mutable site through its state, so writing a tracer into that dict is the documented way to keep a running statistic."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro.infer import SVI, Trace_ELBO
from numpyro.infer.autoguide import AutoNormal
from numpyro.primitives import mutable

def model(data):
    level = numpyro.sample("level", dist.Normal(0.0, 10.0))
    stats = mutable("stats", {"mean": jnp.zeros(())})
    stats["mean"] = 0.5 * stats["mean"] + 0.5 * data.mean()
    numpyro.sample("obs", dist.Normal(level, 0.5), obs=data)
# %% doctor
svi = SVI(model, AutoNormal(model), numpyro.optim.Adam(0.1), Trace_ELBO())
result = svi.run(jax.random.key(0), 200, jnp.array([2.5, 3.0, 3.5]), progress_bar=False)
# %% check
assert abs(float(result.params["level_auto_loc"]) - 3) < 0.5
assert abs(float(result.state.mutable_state["stats"]["mean"]) - 3) < 1e-4
