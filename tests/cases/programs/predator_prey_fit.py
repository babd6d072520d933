# /// case
# set = "programs"
# needs = ["optax"]
# source = "original"
# today = "ValueError"
# scorer_only = "It is slow."
# why = "substeps is traced in fit_step, so the integrator's fori_loop has a dynamic bound and cannot be differentiated in reverse. Make substeps static, or differentiate forwards."
# ///
# %% file integrators.py
"""Fixed-step Runge-Kutta integration on a grid of observation times."""
import jax.numpy as jnp
from jax import lax


def rk4_step(field, y, h, theta):
    k1 = field(y, theta)
    k2 = field(y + 0.5 * h * k1, theta)
    k3 = field(y + 0.5 * h * k2, theta)
    k4 = field(y + h * k3, theta)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def solve(field, y0, times, theta, substeps):
    """Returns the state at each of `times`, with `substeps` steps between neighbours."""

    def interval(y, gap):
        h = gap / substeps
        y = lax.fori_loop(0, substeps, lambda _, y: rk4_step(field, y, h, theta), y)  # <- autodiff
        return y, y

    _, path = lax.scan(interval, y0, jnp.diff(times))
    return jnp.concatenate([y0[None], path])
# %%
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from integrators import rk4_step, solve

CONFIG = {
    "years": 16.0,
    "n_surveys": 41,
    "n_holdout": 8,
    "noise": 0.08,
    "substeps": 4,
    "iterations": 1200,
    "learning_rate": 0.03,
    "prior_weight": 1e-4,
    "log_every": 300,
}
NAMES = ["birth", "predation", "death", "conversion"]
TRUE_RATES = np.array([0.9, 0.45, 0.7, 0.2])
TRUE_START = np.array([5.0, 1.0])
GUESS = np.array([0.7, 0.35, 0.8, 0.25])
# %%
def reference_path(rates, start, times, fine=50):
    def field(y, rates):
        hare, lynx = y
        return np.array([hare * (rates[0] - rates[1] * lynx), lynx * (rates[3] * hare - rates[2])])

    path = [start]
    for gap in np.diff(times):
        y = path[-1]
        for _ in range(fine):
            y = rk4_step(field, y, gap / fine, rates)
        path.append(y)
    return np.array(path)


def make_surveys(config, seed):
    rng = np.random.default_rng(seed)
    times = np.linspace(0, config["years"], config["n_surveys"])
    times[1:] += rng.uniform(-0.1, 0.1, len(times) - 1)
    clean = reference_path(TRUE_RATES, TRUE_START, times)
    log_counts = np.log(clean) + config["noise"] * rng.normal(size=clean.shape)
    return {"times": times.astype(np.float32), "log_counts": log_counts.astype(np.float32)}


surveys = make_surveys(CONFIG, seed=5)
n_fit = CONFIG["n_surveys"] - CONFIG["n_holdout"]
fit_data = {name: values[:n_fit] for name, values in surveys.items()}
print(f"{n_fit} surveys to fit, {CONFIG['n_holdout']} held out")
# %%
# The model lives in log space, which keeps both populations and all rates positive.
def log_lotka_volterra(log_y, rates):
    hare, lynx = jnp.exp(log_y)
    birth, predation, death, conversion = rates
    return jnp.stack([birth - predation * lynx, conversion * hare - death])


def predict(params, times, substeps):
    rates = jnp.exp(params["log_rates"])
    return solve(log_lotka_volterra, params["log_start"], times, rates, substeps)


def objective(params, data, substeps):
    residuals = predict(params, data["times"], substeps) - data["log_counts"]
    misfit = optax.huber_loss(residuals, delta=0.3).mean()
    prior = jnp.sum((params["log_rates"] - np.log(GUESS)) ** 2)
    return misfit + CONFIG["prior_weight"] * prior


schedule = optax.cosine_decay_schedule(CONFIG["learning_rate"], CONFIG["iterations"], alpha=0.01)
solver = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule))


@jax.jit  # <- autodiff
def fit_step(params, solver_state, data, substeps):  # <- autodiff
    loss, grads = jax.value_and_grad(objective)(params, data, substeps)
    updates, solver_state = solver.update(grads, solver_state)
    steepest = jnp.abs(grads["log_rates"]).max()
    return optax.apply_updates(params, updates), solver_state, loss, steepest


def fit(data, config):
    params = {
        "log_rates": jnp.asarray(np.log(GUESS), jnp.float32),
        "log_start": jnp.asarray(data["log_counts"][0]),
    }
    solver_state = solver.init(params)
    losses = []
    for iteration in range(1, config["iterations"] + 1):
        params, solver_state, loss, steepest = fit_step(params, solver_state, data, config["substeps"])
        losses.append(float(loss))
        if not np.isfinite(losses[-1]):
            raise FloatingPointError(f"the fit diverged at iteration {iteration}")
        if iteration % config["log_every"] == 0:
            print(f"iter {iteration:5d}   loss {losses[-1]:.5f}   max |grad| {float(steepest):.1e}")
    return params, np.array(losses)
# %%
def to_vector(params):
    return np.concatenate([params["log_rates"], params["log_start"]]).astype(float)


def log_path(vector, times):
    return np.log(reference_path(np.exp(vector[:4]), np.exp(vector[4:]), times, fine=6))


def standard_errors(params, data, bump=1e-4):
    centre = to_vector(params)
    base = log_path(centre, data["times"])
    columns = [(log_path(centre + bump * unit, data["times"]) - base).ravel() / bump for unit in np.eye(6)]
    jacobian = np.stack(columns, axis=1)
    residuals = (base - data["log_counts"]).ravel()
    variance = residuals @ residuals / (len(residuals) - len(centre))
    return np.sqrt(variance * np.diag(np.linalg.inv(jacobian.T @ jacobian)))


def cycle_length(params):
    times = np.linspace(0, 30, 301)
    hare = log_path(to_vector(params), times)[:, 0]
    peaks = np.flatnonzero((hare[1:-1] > hare[:-2]) & (hare[1:-1] > hare[2:])) + 1
    return float(np.diff(times[peaks]).mean())


def forecast_errors(params, surveys, n_fit):
    residuals = log_path(to_vector(params), surveys["times"]) - surveys["log_counts"]
    persistence = surveys["log_counts"][n_fit - 1] - surveys["log_counts"][n_fit:]
    return {
        "fit": float(np.sqrt(np.mean(residuals[:n_fit] ** 2))),
        "forecast": float(np.sqrt(np.mean(residuals[n_fit:] ** 2))),
        "last value": float(np.sqrt(np.mean(persistence**2))),
    }


def print_estimates(rates, errors):
    print(f"{'rate':<12}{'true':>7}{'fitted':>8}   95% interval")
    for name, truth, rate, error in zip(NAMES, TRUE_RATES, rates, errors):
        low, high = rate * np.exp([-1.96 * error, 1.96 * error])
        print(f"{name:<12}{truth:7.3f}{rate:8.3f}   {low:.3f} to {high:.3f}")


def equilibrium(rates):
    birth, predation, death, conversion = rates
    return {"hare": death / conversion, "lynx": birth / predation}


def residual_autocorrelation(params, data):
    residuals = log_path(to_vector(params), data["times"]) - data["log_counts"]
    residuals = residuals - residuals.mean(axis=0)
    return (residuals[1:] * residuals[:-1]).sum(axis=0) / (residuals**2).sum(axis=0)


def harvest_scenarios(params, efforts):
    """Mean populations if both species are trapped at the same rate."""
    times = np.linspace(0, 40, 161)
    means = {}
    for effort in efforts:
        vector = to_vector(params)
        vector[:4] = np.log(np.exp(vector[:4]) + effort * np.array([-1, 0, 1, 0]))
        means[effort] = np.exp(log_path(vector, times)).mean(axis=0)
    return means
# %% doctor
params, losses = fit(fit_data, CONFIG)
rates = np.exp(np.asarray(params["log_rates"]))
print_estimates(rates, standard_errors(params, fit_data))

errors = forecast_errors(params, surveys, n_fit)
for name, value in errors.items():
    print(f"rmse of log counts, {name}: {value:.3f}")
for species, level in equilibrium(rates).items():
    print(f"{species} equilibrium: {level:.2f}")
print(f"one cycle takes {cycle_length(params):.1f} years")

print("lag-1 autocorrelation of residuals:", residual_autocorrelation(params, fit_data).round(2))
for effort, (hare, lynx) in harvest_scenarios(params, (0.0, 0.15, 0.3)).items():
    print(f"trapping at {effort:.2f}: {hare:.2f} hares, {lynx:.2f} lynx")
# %% check
assert len(losses) == 1200 and losses[-1] < 0.2 * losses[0]
assert np.allclose(rates, TRUE_RATES, rtol=0.12), rates
assert errors["fit"] < 0.1 and errors["forecast"] < 0.15
