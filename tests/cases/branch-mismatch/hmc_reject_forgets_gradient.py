# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The accept branch returns the cached gradient in its dict and the reject branch leaves it out. Return the current gradient on rejection too."
# ///
# %%
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random

# dose-response data: straight line with known noise
dose = jnp.array([-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5])
response = jnp.array([-2.0, -1.1, 0.1, 1.0, 1.9, 3.1, 4.0])
NOISE = 0.5
PRIOR_SD = 5.0
# %%
def log_prior(theta):
    return -0.5 * jnp.sum((theta / PRIOR_SD) ** 2)

def log_likelihood(theta):
    residual = response - (theta[0] + theta[1] * dose)
    return -0.5 * jnp.sum((residual / NOISE) ** 2)

def log_posterior(theta):
    return log_prior(theta) + log_likelihood(theta)

logp_and_grad = jax.value_and_grad(log_posterior)
# %%
def init_chain(theta):
    logp, grad = logp_and_grad(theta)
    return {"theta": theta, "logp": logp, "grad": grad, "accepted": jnp.int32(0)}

def leapfrog(theta, momentum, grad, eps, n):
    def one(_, carry):
        theta, momentum, _, grad = carry
        momentum = momentum + 0.5 * eps * grad
        theta = theta + eps * momentum
        logp, grad = logp_and_grad(theta)
        return theta, momentum + 0.5 * eps * grad, logp, grad

    return lax.fori_loop(0, n, one, (theta, momentum, jnp.float32(0), grad))

def make_kernel(eps, n_leapfrog):
    def kernel(chain, key):
        k_momentum, k_accept = random.split(key)
        p0 = random.normal(k_momentum, chain["theta"].shape)
        theta, p1, logp, grad = leapfrog(chain["theta"], p0, chain["grad"], eps, n_leapfrog)
        log_ratio = (logp - 0.5 * p1 @ p1) - (chain["logp"] - 0.5 * p0 @ p0)

        def accept(old):
            return {
                "theta": theta,
                "logp": logp,
                "grad": grad,
                "accepted": old["accepted"] + 1,
            }

        def reject(old):
            return {  # <- branch-mismatch
                "theta": old["theta"],
                "logp": old["logp"],
                "accepted": old["accepted"],
            }

        take = jnp.log(random.uniform(k_accept)) < log_ratio
        chain = lax.cond(take, accept, reject, chain)  # <- branch-mismatch
        return chain, chain

    return kernel

def sample(key, theta0, draws, eps=0.3, n_leapfrog=3):
    kernel = make_kernel(eps, n_leapfrog)
    return lax.scan(kernel, init_chain(theta0), random.split(key, draws))
# %%
def lag1(x):
    x = x - x.mean()
    return float(x[1:] @ x[:-1] / (x @ x))

def summarise(draws, names=("intercept", "slope")):
    table = {}
    for name, column in zip(names, np.asarray(draws).T):
        low, high = np.quantile(column, [0.05, 0.95])
        table[name] = {"mean": column.mean(), "low": low, "high": high, "lag1": lag1(column)}
    return table
# %%
# least squares, to compare with the posterior mean
ols_slope, ols_intercept = np.polyfit(np.asarray(dose), np.asarray(response), 1)
print(f"least squares: {ols_intercept:.2f} + {ols_slope:.2f} * dose")

def effective_size(column):
    rho = lag1(column)
    return len(column) * (1 - rho) / (1 + rho)
# %% doctor
last, history = sample(random.key(7), jnp.array([0.8, 1.8]), draws=300)
table = summarise(history["theta"][50:])
rate = int(last["accepted"]) / 300
for name, row in table.items():
    print(name, {k: round(float(v), 2) for k, v in row.items()})
print("acceptance", rate)
# %% check
assert 0.3 < rate < 1.0
assert abs(table["intercept"]["mean"] - 1.0) < 0.2 and abs(table["slope"]["mean"] - 2.0) < 0.2
t = np.asarray(history["theta"])
design = np.stack([np.ones(7), np.asarray(dose)], 1)
want = (np.asarray(response) - t @ design.T) @ design / 0.25 - t / 25
assert np.allclose(history["grad"], want, atol=1e-2)
