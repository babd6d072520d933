# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The per-step log likelihood is a (1, 1) matrix, so the scalar total in the carry changes shape. Reduce it to a scalar."
# ///
# %%
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

class Model(NamedTuple):
    F: jax.Array
    Q: jax.Array
    H: jax.Array
    R: jax.Array

class Belief(NamedTuple):
    mean: jax.Array
    cov: jax.Array
# %%
def local_trend(level_sd, slope_sd, obs_sd):
    """River level with a slowly changing trend, read by one gauge."""
    return Model(
        F=np.array([[1.0, 1.0], [0.0, 1.0]], "float32"),
        Q=np.diag([level_sd**2, slope_sd**2]).astype("float32"),
        H=np.array([[1.0, 0.0]], "float32"),
        R=np.array([[obs_sd**2]], "float32"),
    )

def simulate(days, seed=0):
    rng = np.random.default_rng(seed)
    level = 2.0 + 0.3 * np.arange(days) + np.cumsum(rng.normal(0, 0.05, days))
    return (level + rng.normal(0, 0.2, days)).astype("float32")

gauge = simulate(12)
prior = Belief(np.zeros((2, 1), "float32"), 10 * np.eye(2, dtype="float32"))
# %%
def predict(model, belief):
    return Belief(model.F @ belief.mean, model.F @ belief.cov @ model.F.T + model.Q)

def gaussian_logpdf(residual, variance):
    return -0.5 * (jnp.log(2 * jnp.pi * variance) + residual**2 / variance)  # <- carry-mismatch

def correct(model, belief, reading):
    residual = reading - model.H @ belief.mean
    S = model.H @ belief.cov @ model.H.T + model.R
    gain = belief.cov @ model.H.T / S
    mean = belief.mean + gain @ residual
    cov = (jnp.eye(2) - gain @ model.H) @ belief.cov
    return Belief(mean, cov), gaussian_logpdf(residual, S)

@jax.jit
def run_filter(model, prior, readings):
    def day(carry, reading):
        belief, total = carry
        belief, ll = correct(model, predict(model, belief), reading)
        return (belief, total + ll), belief.mean[:, 0]  # <- carry-mismatch

    (belief, total), path = jax.lax.scan(day, (prior, 0.0), readings)  # <- carry-mismatch
    return belief, total, path

def forecast(model, belief, days):
    levels = []
    belief = jax.device_get(belief)
    for _ in range(days):
        belief = predict(model, belief)
        levels.append(float(belief.mean[0, 0]))
    return levels
# %%
candidates = {
    "precise gauge": local_trend(0.05, 0.01, 0.01),
    "normal gauge": local_trend(0.05, 0.01, 0.2),
    "noisy gauge": local_trend(0.05, 0.01, 2.0),
}
# %%
FLOOD_LEVEL = 7.0

def days_until_flood(model, belief, horizon=14):
    for day, level in enumerate(forecast(model, belief, horizon), start=1):
        if level >= FLOOD_LEVEL:
            return day
    return None
# %% doctor
scores, beliefs = {}, {}
for name, model in candidates.items():
    beliefs[name], total, path = run_filter(model, prior, gauge)
    scores[name] = total.item()
    print(f"{name:14s} log likelihood {scores[name]:8.2f}")
best = max(scores, key=scores.get)
ahead = forecast(candidates[best], beliefs[best], 3)
# %% check
def reference(m):
    x, P, ll = np.zeros(2), 10 * np.eye(2), 0.0
    for y in gauge:
        x, P = m.F @ x, m.F @ P @ m.F.T + m.Q
        s, r = P[0, 0] + m.R[0, 0], y - x[0]
        ll -= 0.5 * (np.log(2 * np.pi * s) + r * r / s)
        k = P[:, 0] / s
        x, P = x + k * r, P - np.outer(k, P[0])
    return ll

for name, m in candidates.items():
    assert np.isclose(scores[name], reference(m), rtol=1e-2)
assert best == "normal gauge" and ahead[0] < ahead[1] < ahead[2]
