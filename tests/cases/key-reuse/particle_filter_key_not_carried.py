# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The filter splits its key but puts the old one back in the carry, so every step adds the same process noise. Carry the new key."
# ///
# %%
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import random as jr
from jax.scipy.special import logsumexp

@dataclass(frozen=True)
class Ecology:
    growth: float = 0.3
    capacity: float = 5.0
    process_sd: float = 0.2
    survey_sd: float = 0.3

class Cloud(NamedTuple):
    key: jax.Array
    log_size: jax.Array
    log_evidence: jax.Array

PARTICLES = 64
YEARS = 8
eco = Ecology()
# %%
def drift(eco, log_size):
    """Gompertz growth, which is linear in the log of the population."""
    return log_size + eco.growth * (eco.capacity - log_size)

def simulate_surveys(eco, years, seed):
    rng = np.random.default_rng(seed)
    size, truth = 3.0, []
    for _ in range(years):
        size = drift(eco, size) + rng.normal(0, eco.process_sd)
        truth.append(size)
    truth = np.array(truth, "float32")
    return truth, truth + rng.normal(0, eco.survey_sd, years).astype("float32")

truth, surveys = simulate_surveys(eco, YEARS, seed=4)
# %%
def propagate(key, eco, log_size):
    shock = eco.process_sd * jr.normal(key, log_size.shape)
    return drift(eco, log_size) + shock, shock

def weigh(eco, log_size, survey):
    log_w = jax.scipy.stats.norm.logpdf(survey, log_size, eco.survey_sd)
    total = logsumexp(log_w)
    return jnp.exp(log_w - total), total - jnp.log(len(log_w))

def systematic_resample(key, weights):
    n = len(weights)
    points = (jr.uniform(key) + jnp.arange(n)) / n
    return jnp.minimum(jnp.sum(points[:, None] > jnp.cumsum(weights), axis=1), n - 1)

def assimilate(eco, cloud, survey):
    key, move_key, pick_key = jr.split(cloud.key, 3)  # <- key-reuse
    moved, shock = propagate(move_key, eco, cloud.log_size)
    weights, increment = weigh(eco, moved, survey)
    survivors = moved[systematic_resample(pick_key, weights)]
    diagnostics = {
        "mean": weights @ moved,
        "ess": 1.0 / jnp.sum(weights**2),
        "shock": shock,
    }
    cloud = cloud._replace(log_size=survivors, log_evidence=cloud.log_evidence + increment)  # <- key-reuse
    return cloud, diagnostics

@partial(jax.jit, static_argnames="eco")
def bootstrap_filter(key, eco, surveys):
    start = Cloud(key, jnp.full(PARTICLES, 3.0, jnp.float32), jnp.float32(0.0))
    return jax.lax.scan(partial(assimilate, eco), start, surveys)
# %%
def rmse(estimate):
    return float(np.sqrt(np.mean((np.asarray(estimate) - truth) ** 2)))

def table(trace):
    print("year  survey  filtered  ess")
    for year, row in enumerate(zip(surveys, trace["mean"], trace["ess"])):
        survey, mean, ess = row
        print(f"{year:4d}  {np.exp(survey):6.0f}  {np.exp(mean):8.0f}  {ess:3.0f}")

def degenerate_years(trace, fraction=0.2):
    return np.flatnonzero(trace["ess"] < fraction * PARTICLES).tolist()

def risk_below(cloud, animals):
    return float(np.mean(np.exp(np.asarray(cloud.log_size)) < animals))

print("raw survey error", rmse(surveys))
# %% doctor
cloud, trace = bootstrap_filter(jr.key(2), eco, surveys)
trace = jax.device_get(trace)
table(trace)
print("filter error", rmse(trace["mean"]))
print("log evidence", float(cloud.log_evidence))
print("degenerate years", degenerate_years(trace))
print("chance of fewer than 100 animals", risk_below(cloud, 100))
# %% check
assert trace["shock"].shape == (8, 64) and len({row.tobytes() for row in trace["shock"]}) == 8
assert abs(trace["shock"].std() - 0.2) < 0.04 and rmse(trace["mean"]) < 0.5
