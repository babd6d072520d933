# /// case
# needs = ["numpyro"]
# source = "https://github.com/pyro-ppl/numpyro/issues/566"
# today = "UnexpectedTracerError"
# patch = true
# why = "numpyro.sample inside jax.lax.scan records traced values in the handlers outside the loop. Use numpyro.contrib.control_flow.scan."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from numpyro import handlers

def stock_model(deliveries):
    def week(stock, delivered):
        sold = numpyro.sample("sold", dist.Normal(2.0, 0.01))  # <- tracer-leak
        stock = stock + delivered - sold
        return stock, stock

    _, path = jax.lax.scan(week, jnp.float32(10.0), deliveries)  # <- tracer-leak
    return numpyro.deterministic("stock", path)
# %% doctor
sites = handlers.trace(handlers.seed(stock_model, 0)).get_trace(jnp.array([1.0, 0.0, 5.0]))
total_sold = jnp.sum(sites["sold"]["value"])
# %% check
import numpy as np
assert len(set(sites["sold"]["value"].tolist())) == 3 and abs(float(total_sold) - 6.0) < 0.2
assert np.allclose(sites["stock"]["value"], [9, 7, 10], atol=0.2)
