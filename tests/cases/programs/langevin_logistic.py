# /// case
# set = "programs"
# source = "original"
# today = "silent"
# scorer_only = "It is slow."
# why = "The acceptance test draws from the key that made the proposal, so the two are correlated and the chain is biased. Draw it from key_accept."
# ///
# %%
import math

import jax
import jax.numpy as jnp
import jax.random as jr
import numpy as np

n_train, n_test = 300, 400
feature_names = ["dose", "age", "weight", "intercept"]
true_beta = np.array([1.4, -0.8, 0.0, -0.4])
prior_sd = 2.5


def make_patients(n, rng):
    covariates = rng.normal(size=(n, 3))
    covariates[:, 2] = 0.4 * covariates[:, 1] + 0.9 * covariates[:, 2]
    design = np.column_stack([covariates, np.ones(n)])
    responded = rng.random(n) < 1 / (1 + np.exp(-design @ true_beta))
    return design.astype(np.float32), responded.astype(np.float32)


data_rng = np.random.default_rng(11)
X, y = make_patients(n_train, data_rng)
X_test, y_test = make_patients(n_test, data_rng)
print(f"response rate {y.mean():.2f}")
# %%
def log_posterior(beta):
    logits = X @ beta
    log_lik = jnp.sum(y * logits - jax.nn.softplus(logits))
    return log_lik - 0.5 * jnp.sum(beta**2) / prior_sd**2


def laplace_approximation(iterations=12):
    beta = np.zeros(X.shape[1])
    for _ in range(iterations):
        p = 1 / (1 + np.exp(-X @ beta))
        gradient = X.T @ (y - p) - beta / prior_sd**2
        precision = (X.T * (p * (1 - p))) @ X + np.eye(len(beta)) / prior_sd**2
        beta = beta + np.linalg.solve(precision, gradient)
    return beta, np.sqrt(np.diag(np.linalg.inv(precision)))


mode, laplace_sd = laplace_approximation()
print("mode", mode.round(2), "sd", laplace_sd.round(3))
# %%
class DualAveraging:
    """Tunes the step size towards a target acceptance rate."""

    def __init__(self, step_size, target=0.57):
        self.target = target
        self.anchor = math.log(10 * step_size)
        self.error = 0.0
        self.log_average = 0.0
        self.count = 0

    def update(self, acceptance):
        self.count += 1
        self.error += (self.target - acceptance - self.error) / (self.count + 10)
        log_step = self.anchor - math.sqrt(self.count) / 0.05 * self.error
        self.log_average += (log_step - self.log_average) * self.count**-0.75
        return math.exp(log_step)

    @property
    def final(self):
        return math.exp(self.log_average)


class MALA:
    def __init__(self, log_density, n_chains=8):
        self.value_and_grad = jax.value_and_grad(log_density)
        self.n_chains = n_chains
        self.step = jax.jit(self._step_all)

    @staticmethod
    def _log_q(to, start, grad, eps):
        residual = to - start - 0.5 * eps**2 * grad
        return -0.5 * jnp.sum(residual**2) / eps**2

    def _propose(self, key, position, grad, eps):
        noise = jr.normal(key, position.shape)  # <- key-reuse
        return position + 0.5 * eps**2 * grad + eps * noise

    def _step_one(self, key, chain, eps):
        position, logp, grad = chain
        key_move, key_accept = jr.split(key)
        proposal = self._propose(key_move, position, grad, eps)  # <- key-reuse
        new_logp, new_grad = self.value_and_grad(proposal)
        log_ratio = (
            new_logp
            - logp
            + self._log_q(position, proposal, new_grad, eps)
            - self._log_q(proposal, position, grad, eps)
        )
        accept_prob = jnp.exp(jnp.minimum(log_ratio, 0.0))
        accepted = jr.uniform(key_move) < accept_prob  # <- key-reuse
        chain = jax.tree.map(
            lambda new, old: jnp.where(accepted, new, old),
            (proposal, new_logp, new_grad),
            chain,
        )
        return chain, accept_prob

    def _step_all(self, key, chains, eps):
        keys = jr.split(key, self.n_chains)
        chains, accept_prob = jax.vmap(self._step_one, in_axes=(0, 0, None))(keys, chains, eps)
        return chains, accept_prob.mean()

    def run(self, key, start, n_warmup, n_draws, eps=0.05):
        key, init_key = jr.split(key)
        positions = start + 0.3 * jr.normal(init_key, (self.n_chains, len(start)))
        chains = (positions, *jax.jit(jax.vmap(self.value_and_grad))(positions))
        tuner = DualAveraging(eps)
        for _ in range(n_warmup):
            key, subkey = jr.split(key)
            chains, acceptance = self.step(subkey, chains, eps)
            eps = tuner.update(float(acceptance))
        eps = tuner.final
        print(f"step size after warm-up: {eps:.3f}")
        draws, rates = [], []
        for i in range(n_draws):
            key, subkey = jr.split(key)
            chains, acceptance = self.step(subkey, chains, eps)
            draws.append(np.asarray(chains[0]))
            rates.append(float(acceptance))
            if (i + 1) % 1000 == 0:
                print(f"draw {i + 1}: acceptance {np.mean(rates[-1000:]):.2f}")
        return np.stack(draws), float(np.mean(rates))
# %%
def split_rhat(draws):
    half = len(draws) // 2
    halves = np.concatenate([draws[:half], draws[half:2 * half]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    return np.sqrt((half - 1) / half + between / within)


def effective_draws(draws, max_lag=60):
    centred = draws - draws.mean(axis=(0, 1))
    variance = (centred**2).mean(axis=(0, 1))
    tau = np.ones(draws.shape[-1])
    for lag in range(1, max_lag):
        rho = (centred[lag:] * centred[:-lag]).mean(axis=(0, 1)) / variance
        tau += 2 * np.maximum(rho, 0.0)
    return draws.shape[0] * draws.shape[1] / tau


def print_summary(draws):
    flat = draws.reshape(-1, draws.shape[-1])
    low, high = np.percentile(flat, [5, 95], axis=0)
    columns = (flat.mean(0), flat.std(0), low, high, split_rhat(draws))
    print("             mean     sd     5%    95%   rhat    ess")
    for name, ess, *row in zip(feature_names, effective_draws(draws), *columns):
        print(f"{name:>10} " + " ".join(f"{value:6.2f}" for value in row) + f" {ess:6.0f}")


def predictive_scores(draws, design, outcome):
    thinned = draws[::20].reshape(-1, draws.shape[-1])
    p = (1 / (1 + np.exp(-design @ thinned.T))).mean(axis=1)
    return {
        "accuracy": float(((p > 0.5) == outcome).mean()),
        "brier": float(((p - outcome) ** 2).mean()),
    }


def odds_ratios(draws):
    flat = draws.reshape(-1, draws.shape[-1])
    table = {}
    for name, column in zip(feature_names[:-1], flat.T):
        low, median, high = np.exp(np.percentile(column, [2.5, 50, 97.5]))
        table[name] = {
            "median": median,
            "interval": (low, high),
            "p_positive": float((column > 0).mean()),
        }
    return table
# %% doctor
sampler = MALA(log_posterior)
draws, acceptance = sampler.run(jr.key(0), mode.astype(np.float32), n_warmup=500, n_draws=3000)
print_summary(draws)
scores = predictive_scores(draws, X_test, y_test)
print("held out:", scores)
for name, row in odds_ratios(draws).items():
    low, high = row["interval"]
    print(f"{name}: odds ratio {row['median']:.2f} ({low:.2f} to {high:.2f}), P(>1) = {row['p_positive']:.2f}")
# %% check
assert draws.shape == (3000, 8, 4) and 0.45 < acceptance < 0.7
# Importance sampling gives the posterior's moments without a Markov chain.
z = np.random.default_rng(0).normal(size=(20000, 4))
candidates = mode + 1.4 * laplace_sd * z
eta = candidates @ X.T
log_w = (y * eta - np.logaddexp(0, eta)).sum(1) - 0.5 * (candidates**2).sum(1) / prior_sd**2 + 0.5 * (z**2).sum(1)
exact_mean = np.average(candidates, axis=0, weights=np.exp(log_w - log_w.max()))
bias = (draws.mean(axis=(0, 1), dtype=np.float64) - exact_mean) / laplace_sd
assert np.abs(bias).max() < 0.12, bias
assert np.allclose(draws.std(axis=(0, 1)), laplace_sd, rtol=0.1)
