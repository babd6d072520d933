# /// case
# needs = ["numpyro"]
# today = "NonConcreteBooleanIndexError"
# why = "The missing readings must stay out of the likelihood and of its gradient."
# ///
# %%
import jax
import jax.numpy as jnp
import numpyro
from numpyro import distributions
from numpyro.infer.util import log_density

def model(depths, readings):
    slope = numpyro.sample("slope", distributions.Normal(0.0, 1.0))
    seen = ~jnp.isnan(readings)
    numpyro.sample("y", distributions.Normal(loc=slope * depths[seen], scale=1.0), obs=readings[seen])  # <- concretization

def density(slope, readings):
    return log_density(model, (jnp.array([1.0, 2.0, 3.0]), readings), {}, {"slope": slope})[0]
# %% doctor
pull = jax.jit(jax.grad(density))(0.0, jnp.array([1.0, jnp.nan, 2.0]))
# %% check
assert pull == 7
