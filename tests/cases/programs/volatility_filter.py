# /// case
# set = "programs"
# source = "original"
# today = "TypeError"
# scorer_only = "It is slow."
# why = "The branch that skips resampling returns a scalar for the ancestors, and the other an index for each particle. Without resampling each particle is its own ancestor: return jnp.arange(n)."
# ///
# %%
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy.special import logsumexp
from jax.scipy.stats import norm


class SVParams(NamedTuple):
    mu: float
    phi: float
    sigma: float


class Cloud(NamedTuple):
    particles: jax.Array
    log_w: jax.Array


TRUE = SVParams(mu=-1.0, phi=0.97, sigma=0.25)
N_DAYS = 1500
N_PARTICLES = 400
ESS_FRACTION = 0.5
LAG = 15
# %%
def simulate(params, n_days, seed):
    rng = np.random.default_rng(seed)
    h = np.empty(n_days)
    previous = params.mu
    for day in range(n_days):
        previous = params.mu + params.phi * (previous - params.mu) + params.sigma * rng.normal()
        h[day] = previous
    returns = np.exp(h / 2) * rng.normal(size=n_days)
    return h.astype(np.float32), returns.astype(np.float32)


def ewma_log_variance(returns, decay=0.94):
    variance = returns[:20].var()
    out = []
    for value in returns:
        variance = decay * variance + (1 - decay) * value**2
        out.append(np.log(variance))
    return np.array(out)


def rmse(a, b):
    return float(np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2)))


log_vol, returns = simulate(TRUE, N_DAYS, seed=4)
kurtosis = np.mean(returns**4) / np.mean(returns**2) ** 2
print(f"{N_DAYS} days, sd {returns.std():.2f}, kurtosis {kurtosis:.1f}")
# %%
def initial_cloud(key, params, n):
    spread = params.sigma / np.sqrt(1 - params.phi**2)
    particles = params.mu + spread * random.normal(key, (n,))
    return Cloud(particles, jnp.full(n, -np.log(n), dtype=jnp.float32))


def propagate(key, params, particles):
    noise = random.normal(key, particles.shape)
    return params.mu + params.phi * (particles - params.mu) + params.sigma * noise


def log_likelihood(y, particles):
    return norm.logpdf(y, 0.0, jnp.exp(particles / 2))


def effective_size(log_w):
    return jnp.exp(-logsumexp(2 * log_w))


def systematic(key, log_w):
    n = log_w.shape[0]
    points = (jnp.arange(n) + random.uniform(key)) / n
    return jnp.minimum(jnp.searchsorted(jnp.cumsum(jnp.exp(log_w)), points), n - 1)


def maybe_resample(key, cloud):
    n = cloud.particles.shape[0]

    def resample(particles, log_w):
        ancestors = systematic(key, log_w)
        return particles[ancestors], jnp.full_like(log_w, -np.log(n)), ancestors

    def keep(particles, log_w):
        return particles, log_w, 0  # <- branch-mismatch

    degenerate = effective_size(cloud.log_w) < ESS_FRACTION * n
    particles, log_w, ancestors = lax.cond(degenerate, resample, keep, *cloud)  # <- branch-mismatch
    return Cloud(particles, log_w), ancestors, degenerate


@jax.jit
def filter_step(key, params, cloud, y):
    resample_key, move_key = random.split(key)
    cloud, ancestors, resampled = maybe_resample(resample_key, cloud)
    particles = propagate(move_key, params, cloud.particles)
    log_w = cloud.log_w + log_likelihood(y, particles)
    evidence = logsumexp(log_w)
    log_w = log_w - evidence
    weights = jnp.exp(log_w)
    mean = weights @ particles
    info = {
        "mean": mean,
        "sd": jnp.sqrt(weights @ (particles - mean) ** 2),
        "ess": effective_size(log_w),
        "evidence": evidence,
        "resampled": resampled,
        "ancestors": ancestors,
        "particles": particles,
        "weights": weights,
    }
    return Cloud(particles, log_w), info
# %%
def run_filter(key, params, observations, report_every=None):
    key, init_key = random.split(key)
    cloud = initial_cloud(init_key, params, N_PARTICLES)
    records = []
    for day, y in enumerate(observations, start=1):
        key, step_key = random.split(key)
        cloud, info = filter_step(step_key, params, cloud, y)
        records.append(jax.device_get(info))
        if report_every and day % report_every == 0:
            print(f"day {day:5d}  h = {info['mean']:+.2f} +- {info['sd']:.2f}  ess {info['ess']:.0f}")
    return {name: np.stack([record[name] for record in records]) for name in records[0]}


def fixed_lag_smoother(trace, lag):
    n_days, n = trace["particles"].shape
    smoothed = np.empty(n_days)
    for day in range(n_days):
        end = min(day + lag, n_days - 1)
        lineage = np.arange(n)
        for later in range(end, day, -1):
            lineage = trace["ancestors"][later][lineage]
        smoothed[day] = trace["weights"][end] @ trace["particles"][day][lineage]
    return smoothed


def summarise(trace, truth, observations):
    inside = np.abs(trace["mean"] - truth) < 1.96 * trace["sd"]
    return {
        "ewma_rmse": rmse(ewma_log_variance(observations), truth),
        "filter_rmse": rmse(trace["mean"], truth),
        "smoother_rmse": rmse(fixed_lag_smoother(trace, LAG), truth),
        "coverage": float(inside.mean()),
        "resample_rate": float(trace["resampled"].mean()),
        "log_evidence": float(trace["evidence"].sum()),
    }


def profile_persistence(key, candidates, observations):
    scores = {}
    for index, phi in enumerate(candidates):
        trace = run_filter(random.fold_in(key, index), TRUE._replace(phi=phi), observations)
        scores[phi] = float(trace["evidence"].sum())
    return scores


def value_at_risk(trace, params, level, n_draws=400, seed=0):
    """The loss that tomorrow's return should exceed with probability `level`."""
    rng = np.random.default_rng(seed)
    mean = params.mu + params.phi * (trace["mean"] - params.mu)
    sd = np.sqrt((params.phi * trace["sd"]) ** 2 + params.sigma**2)
    h = mean[:, None] + sd[:, None] * rng.normal(size=(len(mean), n_draws))
    simulated = np.exp(h / 2) * rng.normal(size=h.shape)
    return -np.quantile(simulated, level, axis=1)


def kupiec_test(limits, observations, level):
    breaches = observations[1:] < -limits[:-1]
    n, hits = len(breaches), int(breaches.sum())
    rate = hits / n

    def binomial_log_lik(p):
        return hits * np.log(p) + (n - hits) * np.log1p(-p)

    statistic = 2 * (binomial_log_lik(rate) - binomial_log_lik(level))
    return rate, statistic
# %% doctor
filter_key, profile_key = random.split(random.key(2024))
trace = run_filter(filter_key, TRUE, returns, report_every=500)
summary = summarise(trace, log_vol, returns)
for name, value in summary.items():
    print(f"{name:>14}: {value:.3f}")

profile = profile_persistence(profile_key, (0.6, 0.85, 0.97), returns[:600])
best_phi = max(profile, key=profile.get)
print("log evidence by phi:", {phi: round(score, 1) for phi, score in profile.items()})
print("best phi:", best_phi)

for level in (0.05, 0.01):
    rate, statistic = kupiec_test(value_at_risk(trace, TRUE, level), returns, level)
    verdict = "rejected" if statistic > 3.84 else "ok"
    print(f"VaR {level:.0%}: breached on {rate:.1%} of days ({verdict})")
# %% check
assert trace["mean"].shape == (1500,) and best_phi == 0.97
assert 0.02 < summary["resample_rate"] < 0.5 and summary["coverage"] > 0.9
assert summary["smoother_rmse"] < summary["filter_rmse"] < summary["ewma_rmse"]
assert (trace["ancestors"][~trace["resampled"]] == np.arange(400)).all()
