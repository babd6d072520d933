# %%
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import SVI, Trace_ELBO

NUM_CLINICS = 10
NUM_WEEKS = 78
HOLDOUT_WEEKS = 13
MISSING_RATE = 0.2
NUM_STEPS = 3000
NUM_DRAWS = 400
COVARIATES = ["winter", "spring", "holiday", "campaign"]

truth = {
    "base": 2.4,
    "spread": 0.4,
    "effects": np.array([0.3, -0.1, -0.5, 0.2]),
}
# %%
def simulate_register(seed):
    """One row for each clinic and week. A week that was never reported has -1 visits."""
    rng = np.random.default_rng(seed)
    clinic = np.repeat(np.arange(NUM_CLINICS), NUM_WEEKS)
    week = np.tile(np.arange(NUM_WEEKS), NUM_CLINICS)
    angle = 2 * np.pi * week / 52
    features = np.column_stack(
        [
            np.cos(angle),
            np.sin(angle),
            np.isin(week % 52, (0, 14, 30, 31, 51)),
            rng.random(len(week)) < 0.25,
        ]
    )
    levels = truth["base"] + truth["spread"] * rng.normal(size=NUM_CLINICS)
    visits = rng.poisson(np.exp(levels[clinic] + features @ truth["effects"]))
    visits[rng.random(len(visits)) < MISSING_RATE] = -1
    table = {
        "clinic": clinic.astype(np.int32),
        "features": features.astype(np.float32),
        "visits": visits.astype(np.int32),
    }
    return table, week, levels


def take_rows(table, rows):
    return {column: values[rows] for column, values in table.items()}


register, week, true_levels = simulate_register(seed=3)
is_past = week < NUM_WEEKS - HOLDOUT_WEEKS
train, test = take_rows(register, is_past), take_rows(register, ~is_past)
print(f"{len(train['visits'])} clinic-weeks, {np.mean(train['visits'] < 0):.0%} unreported")
# %%
def model(clinic, features, visits):
    base = numpyro.sample("base", dist.Normal(2.0, 2.0))
    spread = numpyro.sample("spread", dist.HalfNormal(1.0))
    with numpyro.plate("covariates", len(COVARIATES)):
        effects = numpyro.sample("effects", dist.Normal(0.0, 1.0))
    with numpyro.plate("clinics", NUM_CLINICS):
        levels = numpyro.sample("levels", dist.Normal(base, spread))
    rate = jnp.exp(levels[clinic] + features @ effects)
    recorded = visits >= 0
    numpyro.sample("visits", dist.Poisson(rate).mask(recorded), obs=jnp.where(recorded, visits, 0))


def variational_pair(name, start, size=()):
    loc = numpyro.param(f"{name}_loc", np.full(size, start, np.float32))
    log_scale = numpyro.param(f"{name}_log_scale", np.full(size, -2.5, np.float32))
    return loc, jnp.exp(log_scale)


def guide(clinic, features, visits):
    numpyro.sample("base", dist.Normal(*variational_pair("base", 2.0)))
    numpyro.sample("spread", dist.LogNormal(*variational_pair("spread", -0.5)))
    effects = variational_pair("effects", 0.0, len(COVARIATES))
    levels = variational_pair("levels", 2.0, NUM_CLINICS)
    with numpyro.plate("covariates", len(COVARIATES)):
        numpyro.sample("effects", dist.Normal(*effects))
    with numpyro.plate("clinics", NUM_CLINICS):
        numpyro.sample("levels", dist.Normal(*levels))


def step_size(step):
    return 0.03 * 0.05 ** (step / NUM_STEPS)


svi = SVI(model, guide, numpyro.optim.Adam(step_size), Trace_ELBO())
# %%
def run_svi(key, data, num_steps, log_every=600):
    state = svi.init(key, **data)
    update = jax.jit(svi.update)
    losses = np.zeros(num_steps)
    for step in range(num_steps):
        state, losses[step] = update(state, **data)
        if (step + 1) % log_every == 0:
            recent = losses[step + 1 - log_every:step + 1]
            print(f"[{step + 1:>5}/{num_steps}] -ELBO {recent.mean():8.1f} (sd {recent.std():.1f})")
    return jax.device_get(svi.get_params(state)), losses


def draw_posterior(params, rng):
    draws = {}
    for name in ("base", "spread", "effects", "levels"):
        loc, scale = params[f"{name}_loc"], np.exp(params[f"{name}_log_scale"])
        draws[name] = rng.normal(loc, scale, size=(NUM_DRAWS, *loc.shape))
    draws["spread"] = np.exp(draws["spread"])
    return draws


def predictive_counts(draws, data, rng):
    log_rate = draws["levels"][:, data["clinic"]] + draws["effects"] @ data["features"].T
    return rng.poisson(np.exp(log_rate))


def clinic_averages(data):
    known = take_rows(data, data["visits"] >= 0)
    totals = np.bincount(known["clinic"], known["visits"], NUM_CLINICS)
    return totals / np.bincount(known["clinic"], minlength=NUM_CLINICS)


def score_forecast(draws, past, future, rng):
    known = take_rows(future, future["visits"] >= 0)
    counts = predictive_counts(draws, known, rng)
    low, high = np.percentile(counts, [5, 95], axis=0)
    naive = clinic_averages(past)[known["clinic"]]
    return {
        "mae": float(np.abs(counts.mean(0) - known["visits"]).mean()),
        "naive_mae": float(np.abs(naive - known["visits"]).mean()),
        "coverage": float(((low <= known["visits"]) & (known["visits"] <= high)).mean()),
    }


def unreported_total(draws, data, rng):
    gaps = take_rows(data, data["visits"] < 0)
    totals = predictive_counts(draws, gaps, rng).sum(axis=1)
    return np.percentile(totals, [5, 50, 95])


def print_effects(draws):
    print("covariate   rate ratio   90% interval    true")
    for name, column, actual in zip(COVARIATES, draws["effects"].T, truth["effects"]):
        low, mid, high = np.exp(np.percentile(column, [5, 50, 95]))
        print(f"{name:<12}{mid:10.2f}   {low:.2f} to {high:.2f}  {np.exp(actual):6.2f}")


def busiest_clinics(draws, top=3):
    ranks = (-draws["levels"]).argsort(axis=1).argsort(axis=1)
    chance = (ranks < top).mean(axis=0)
    return {int(clinic): float(chance[clinic]) for clinic in np.argsort(-chance)[:top]}


def dispersion(draws, data):
    known = take_rows(data, data["visits"] >= 0)
    log_rate = draws["levels"].mean(0)[known["clinic"]] + known["features"] @ draws["effects"].mean(0)
    expected = np.exp(log_rate)
    return float(np.mean((known["visits"] - expected) ** 2 / expected))


def staffing_plan(draws, data, rng, visits_per_shift=6, service_level=0.95):
    counts = predictive_counts(draws, data, rng)
    plan = []
    for clinic in range(NUM_CLINICS):
        demand = counts[:, data["clinic"] == clinic]
        peak = np.quantile(demand, service_level)
        plan.append(int(np.ceil(peak / visits_per_shift)))
    return plan


def has_converged(losses, window=300):
    earlier, later = losses[-2 * window:-window], losses[-window:]
    noise = np.sqrt((earlier.var() + later.var()) / window)
    return earlier.mean() - later.mean() < 3 * noise
# %% doctor
params, losses = run_svi(jax.random.PRNGKey(0), train, NUM_STEPS)
rng = np.random.default_rng(1)
posterior = draw_posterior(params, rng)
print_effects(posterior)
print(f"spread between clinics {posterior['spread'].mean():.2f}")
print(f"Pearson dispersion {dispersion(posterior, train):.2f}")

scores = score_forecast(posterior, train, test, rng)
print(f"forecast MAE {scores['mae']:.2f}, against {scores['naive_mae']:.2f} for clinic averages")
print(f"90% intervals cover {scores['coverage']:.0%}")

low, mid, high = unreported_total(posterior, train, rng)
print(f"about {mid:.0f} visits went unreported ({low:.0f} to {high:.0f})")
for clinic_id, chance in busiest_clinics(posterior).items():
    print(f"clinic {clinic_id} is among the three busiest with probability {chance:.2f}")

print("weekly shifts for the next quarter:", staffing_plan(posterior, test, rng))
if not has_converged(losses):
    print("the ELBO is still improving; try more steps")
