# /// case
# set = "casebook"
# needs = ["numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/issues/853"
# today = "ConcretizationTypeError"
# scorer_only = "It is slow."
# why = "The model counts its groups with jnp.unique, whose size is data-dependent, and SVI traces the model. Count with NumPy on the concrete data, or pass the count in."
# ///
# %%
import numpy as np
import jax, jax.numpy as jnp
import numpyro, numpyro.distributions as dist
from numpyro.infer import SVI, Trace_ELBO
from numpyro.infer.autoguide import AutoDelta

plot = np.array([0, 0, 1, 1, 2, 2])
harvest = np.array([1.0, 2.0, 4.0, 5.0, -3.0, -3.0])

def model(plot, harvest):
    n_plots = len(jnp.unique(plot))  # <- concretization
    effect = numpyro.sample("effect", dist.Normal(0.0, 1.0).expand([n_plots]).to_event(1))
    with numpyro.plate("rows", len(plot)):
        numpyro.sample("harvest", dist.Normal(effect[plot], 1.0), obs=harvest)
# %% doctor
guide = AutoDelta(model)
svi = SVI(model, guide, numpyro.optim.SGD(0.2), Trace_ELBO())
fit = svi.run(jax.random.PRNGKey(0), 30, plot, harvest, progress_bar=False)
effects = guide.median(fit.params)["effect"]
# %% check
np.testing.assert_allclose(effects, [1.0, 3.0, -2.0], atol=1e-3)
