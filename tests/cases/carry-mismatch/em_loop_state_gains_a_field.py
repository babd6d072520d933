# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The while_loop body adds a `loglik` entry that the starting state lacks, so the carry's structure changes. Put it in the starting state."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logsumexp
from jax.scipy.stats import norm

TOLERANCE = 1e-4
MAX_ITER = 60
VARIANCE_FLOOR = 1e-3
# %%
# Eruption lengths in minutes: a short kind and a long kind
rng = np.random.default_rng(8)
short = rng.normal(2.0, 0.25, size=30)
long_ = rng.normal(4.3, 0.4, size=60)
durations = np.concatenate([short, long_]).astype(np.float32)
rng.shuffle(durations)

print(len(durations), "eruptions, mean", durations.mean())
# %%
def joint_log_density(theta, x):
    each = norm.logpdf(x[:, None], theta["mu"], jnp.sqrt(theta["var"]))
    return each + jnp.log(theta["pi"])


def e_step(theta, x):
    joint = joint_log_density(theta, x)
    marginal = logsumexp(joint, axis=1, keepdims=True)
    return jnp.exp(joint - marginal), marginal.sum()


def m_step(resp, x):
    mass = resp.sum(axis=0)
    mu = x @ resp / mass
    var = (resp * (x[:, None] - mu) ** 2).sum(axis=0) / mass
    return {
        "pi": mass / len(x),
        "mu": mu,
        "var": jnp.maximum(var, VARIANCE_FLOOR),
    }


def first_guess(x, k):
    return {
        "pi": jnp.ones(k) / k,
        "mu": jnp.linspace(x.min(), x.max(), k),
        "var": jnp.ones(k) * x.var(),
    }
# %%
def unfinished(state):
    return (state["shift"] > TOLERANCE) & (state["iteration"] < MAX_ITER)


def fit_mixture(x, k):
    def sweep(state):
        resp, loglik = e_step(state["theta"], x)
        theta = m_step(resp, x)
        return {
            **state,
            "theta": theta,
            "shift": jnp.abs(theta["mu"] - state["theta"]["mu"]).max(),
            "iteration": state["iteration"] + 1,
            "loglik": loglik,  # <- carry-mismatch
        }

    state = dict(theta=first_guess(x, k), shift=jnp.inf, iteration=0)  # <- carry-mismatch
    return jax.lax.while_loop(unfinished, sweep, state)  # <- carry-mismatch


fit_mixture = jax.jit(fit_mixture, static_argnames="k")
# %%
def bic(result, n):
    k = len(result["theta"]["mu"])
    free = 3 * k - 1
    return free * np.log(n) - 2 * float(result["loglik"])


def print_fit(result):
    theta = jax.device_get(result["theta"])
    print(f"converged after {int(result['iteration'])} sweeps")
    for pi, mu, var in zip(theta["pi"], theta["mu"], theta["var"]):
        print(f"  {pi:4.0%} of eruptions last {mu:.2f} +- {np.sqrt(var):.2f} min")


def classify(result, x):
    resp, _ = e_step(result["theta"], x)
    return np.asarray(resp.argmax(axis=1))
# %% doctor
fits = {k: fit_mixture(durations, k=k) for k in (1, 2)}
scores = {k: bic(result, len(durations)) for k, result in fits.items()}
best_k = min(scores, key=scores.get)

print("BIC:", scores)
print("components chosen:", best_k)
print_fit(fits[best_k])
print("sizes:", np.bincount(classify(fits[best_k], durations)))
# %% check
assert best_k == 2 and np.isfinite(list(scores.values())).all()
assert np.allclose(fits[2]["theta"]["mu"], [short.mean(), long_.mean()], atol=0.05)
assert abs(float(fits[1]["loglik"]) + 45 * (np.log(2 * np.pi * durations.var()) + 1)) < 0.05
