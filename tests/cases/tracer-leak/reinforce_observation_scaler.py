# /// case
# needs = ["optax"]
# source = "original"
# today = "UnexpectedTracerError"
# patch = true
# why = "The scaler in the user's module updates its running sums from inside the jitted rollout, so it keeps tracers that the next trace reads. Return the observations and update the scaler outside."
# ///
# %% file rlkit.py
"""Bits shared between my control experiments."""
import jax
import jax.numpy as jnp


class RunningMoments:
    def __init__(self, size):
        self.count = 0
        self.total = jnp.zeros(size)
        self.squares = jnp.zeros(size)

    def push(self, batch):
        flat = batch.reshape(-1, batch.shape[-1])
        self.count += flat.shape[0]
        self.total += flat.sum(0)  # <- tracer-leak
        self.squares += (flat**2).sum(0)  # <- tracer-leak

    def summary(self):
        mean = self.total / self.count
        return mean, self.squares / self.count - mean**2


def returns_to_go(rewards, gamma):
    def back(later, reward):
        now = reward + gamma * later
        return now, now

    return jax.lax.scan(back, jnp.zeros(rewards.shape[1]), rewards, reverse=True)[1]
# %%
import jax
import jax.numpy as jnp
import numpy as np
import optax

from rlkit import RunningMoments, returns_to_go

N_ENVS = 4
HORIZON = 5
GAMMA = 0.9
SIGMA = 0.3
DT = 0.1
# %%
# A puck on a line: the observation is (position, velocity), the action a force.
def env_reset(key):
    position = jax.random.uniform(key, (N_ENVS,), minval=1.0, maxval=2.0)
    return jnp.stack([position, jnp.zeros(N_ENVS)], axis=-1)


def env_step(obs, force):
    velocity = 0.95 * obs[:, 1] + DT * jnp.clip(force, -1.0, 1.0)
    position = obs[:, 0] + DT * velocity
    reward = -(position**2) - 0.01 * force**2
    return jnp.stack([position, velocity], axis=-1), reward


def policy_mean(params, obs):
    return obs @ params["gain"] + params["bias"]


def log_prob(params, obs, action):
    return -0.5 * ((action - policy_mean(params, obs)) / SIGMA) ** 2
# %%
moments = RunningMoments(2)
optimizer = optax.sgd(0.01)


@jax.jit
def collect(params, key):
    reset_key, noise_key = jax.random.split(key)
    noise = jax.random.normal(noise_key, (HORIZON, N_ENVS))

    def act(obs, eps):
        action = policy_mean(params, obs) + SIGMA * eps
        following, reward = env_step(obs, action)
        return following, (obs, action, reward)

    _, (obs, actions, rewards) = jax.lax.scan(act, env_reset(reset_key), noise)
    moments.push(obs)  # <- tracer-leak
    return obs, actions, rewards


@jax.jit
def improve(params, opt_state, obs, actions, rewards):
    gains = returns_to_go(rewards, GAMMA)
    advantage = gains - gains.mean(axis=1, keepdims=True)

    def surrogate(p):
        return -jnp.mean(log_prob(p, obs, actions) * advantage)

    updates, opt_state = optimizer.update(jax.grad(surrogate)(params), opt_state)
    return optax.apply_updates(params, updates), opt_state
# %%
params = {"gain": jnp.zeros(2), "bias": jnp.zeros(())}
opt_state = optimizer.init(params)
key = jax.random.key(0)
visited, scores = [], []

for iteration in range(4):
    key, rollout_key = jax.random.split(key)
    obs, actions, rewards = collect(params, rollout_key)
    params, opt_state = improve(params, opt_state, obs, actions, rewards)
    visited.append(np.asarray(obs))
    scores.append(float(rewards.sum(0).mean()))
    print(f"iteration {iteration}: return {scores[-1]:.2f}")
# %% doctor
obs_mean, obs_var = moments.summary()
print("observation mean", obs_mean, "variance", obs_var)
# %% check
everything = np.concatenate(visited).reshape(-1, 2)
assert len(everything) == 80
assert np.allclose(obs_mean, everything.mean(0), atol=1e-4)
assert np.allclose(obs_var, everything.var(0), atol=1e-3)
