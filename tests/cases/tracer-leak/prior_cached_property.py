# /// case
# set = "casebook"
# source = "https://github.com/pyro-ppl/numpyro/issues/1651"
# today = "UnexpectedTracerError"
# scorer_only = "It is slow."
# why = "A cached_property on a long-lived prior is first read inside a jit trace and keeps the tracer. Compute it in __init__ or make it a plain property."
# ///
# %%
import functools
import jax
import jax.numpy as jnp

class BoxPrior:
    def __init__(self, low, high):
        self.low, self.high = jnp.asarray(low), jnp.asarray(high)

    @functools.cached_property  # <- tracer-leak
    def log_volume(self):  # <- tracer-leak
        return jnp.sum(jnp.log(self.high - self.low))  # <- tracer-leak

    def log_prob(self, theta):
        inside = jnp.all((theta >= self.low) & (theta <= self.high))
        return jnp.where(inside, -self.log_volume, -jnp.inf)

priors = {"orbit": BoxPrior([0.0, 0.0], [2.0, 4.0])}
# %%
@jax.jit
def log_posterior(theta):
    return priors["orbit"].log_prob(theta) - jnp.sum(theta ** 2)

at_start = log_posterior(jnp.array([1.0, 1.0]))
# %% doctor
walkers = jnp.array([[0.0, 1.0], [1.0, 2.0]])
scores = jax.vmap(priors["orbit"].log_prob)(walkers)
# %% check
import numpy as np
assert np.isclose(float(at_start), -np.log(8) - 2) and np.allclose(scores, [-np.log(8)] * 2)
assert np.isclose(float(priors["orbit"].log_volume), np.log(8))
