# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "The reflection move returns only the proposal, while the other switch branches return the proposal and a log correction. Return a zero correction too."
# ///
# %% file moves.py
"""Proposal kernels. Each takes (key, position)."""
import jax
import jax.numpy as jnp

WIDE = 3.0


def random_walk(key, q):
    return q + 0.5 * jax.random.normal(key, q.shape), jnp.zeros(())


def independent(key, q):
    proposal = WIDE * jax.random.normal(key, q.shape)
    correction = 0.5 * jnp.sum(proposal**2 - q**2) / WIDE**2
    return proposal, correction


def one_coordinate(key, q):
    which, kick = jax.random.split(key)
    index = jax.random.randint(which, (), 0, q.size)
    return q.at[index].add(jax.random.normal(kick)), jnp.zeros(())


def reflect(key, q):
    # hop straight to the other mode
    return -q  # <- branch-mismatch


REGISTRY = {
    "walk": random_walk,
    "independent": independent,
    "coordinate": one_coordinate,
    "reflect": reflect,
}
# %%
import jax
import jax.numpy as jnp
import numpy as np

import moves

MODE = jnp.array([2.0, 2.0])


def log_target(q):
    left = -2.0 * jnp.sum((q + MODE) ** 2)
    right = -2.0 * jnp.sum((q - MODE) ** 2)
    return jnp.logaddexp(left, right)
# %%
class MixtureSampler:
    def __init__(self, logp, weights):
        self.logp = logp
        self.names = list(weights)
        self.kernels = [moves.REGISTRY[name] for name in self.names]
        self.logits = jnp.log(jnp.array([weights[name] for name in self.names]))

    def transition(self, state, key):
        q, logp = state
        pick_key, move_key, accept_key = jax.random.split(key, 3)
        which = jax.random.categorical(pick_key, self.logits)
        proposal, correction = jax.lax.switch(which, self.kernels, move_key, q)  # <- branch-mismatch
        proposal_logp = self.logp(proposal)
        threshold = jnp.log(jax.random.uniform(accept_key))
        accepted = threshold < proposal_logp - logp + correction
        q = jnp.where(accepted, proposal, q)
        logp = jnp.where(accepted, proposal_logp, logp)
        return (q, logp), {"q": q, "move": which, "accepted": accepted}

    def run(self, key, start, draws):
        keys = jax.random.split(key, draws)
        _, trace = jax.lax.scan(self.transition, (start, self.logp(start)), keys)
        return jax.device_get(trace)

    def acceptance(self, trace):
        rates = {}
        for index, name in enumerate(self.names):
            tried = trace["move"] == index
            rates[name] = float(trace["accepted"][tried].mean())
        return rates
# %%
def autocorrelation(series, lag):
    centred = series - series.mean()
    return float(centred[:-lag] @ centred[lag:] / (centred @ centred))


def report(sampler, trace):
    first = trace["q"][:, 0]
    print(f"share in the right mode: {np.mean(first > 0):.2f}")
    print(f"lag-5 autocorrelation:   {autocorrelation(first, 5):.2f}")
    for name, rate in sampler.acceptance(trace).items():
        print(f"  {name:<12}{rate:.0%}")


weights = {"walk": 0.4, "independent": 0.1, "coordinate": 0.2, "reflect": 0.3}
# %% doctor
sampler = MixtureSampler(log_target, weights)
trace = sampler.run(jax.random.key(11), MODE, draws=600)
report(sampler, trace)
# %% check
assert 0.3 < np.mean(trace["q"][:, 0] > 0) < 0.7
assert abs(np.abs(trace["q"]).mean() - 2.0) < 0.3
assert trace["accepted"][trace["move"] == 3].mean() > 0.99
