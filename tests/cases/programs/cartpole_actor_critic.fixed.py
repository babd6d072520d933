# %%
from collections import namedtuple
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import optax

cfg = SimpleNamespace(
    num_envs=32,
    horizon=24,
    updates=400,
    hidden=32,
    gamma=0.97,
    lam=0.9,
    lr=5e-3,
    value_coef=0.25,
    entropy_coef=0.005,
    max_steps=200,
    seed=1,
)

Transition = namedtuple("Transition", "obs action reward done value finished_return finished_length")
# %%
class CartPole:
    gravity = 9.8
    cart_mass = 1.0
    pole_mass = 0.1
    half_length = 0.5
    force = 10.0
    dt = 0.02
    x_limit = 2.4
    angle_limit = 0.21

    def reset(self, key, n):
        return jax.random.uniform(key, (n, 4), minval=-0.05, maxval=0.05)

    def step(self, obs, action):
        x, x_dot, theta, theta_dot = obs.T
        push = jnp.where(action == 1, self.force, -self.force)
        mass = self.cart_mass + self.pole_mass
        moment = self.pole_mass * self.half_length
        cos, sin = jnp.cos(theta), jnp.sin(theta)
        drive = (push + moment * theta_dot**2 * sin) / mass
        inertia = self.half_length * (4 / 3 - self.pole_mass * cos**2 / mass)
        theta_acc = (self.gravity * sin - cos * drive) / inertia
        x_acc = drive - moment * theta_acc * cos / mass
        obs = obs + self.dt * jnp.stack([x_dot, x_acc, theta_dot, theta_acc], axis=1)
        fell = (jnp.abs(obs[:, 0]) > self.x_limit) | (jnp.abs(obs[:, 2]) > self.angle_limit)
        # A small penalty keeps the cart near the middle of the track.
        reward = 0.9 - 0.2 * jnp.abs(obs[:, 0]) / self.x_limit
        return obs, reward, fell


env = CartPole()
OBS_SCALE = np.array([1.0, 1.0, 8.0, 1.0], np.float32)
# %%
def init_mlp(rng, sizes, last_scale):
    layers = []
    for fan_in, fan_out in zip(sizes[:-1], sizes[1:]):
        w = rng.normal(size=(fan_in, fan_out)) / np.sqrt(fan_in)
        layers.append({"w": jnp.asarray(w, jnp.float32), "b": jnp.zeros(fan_out)})
    layers[-1]["w"] *= last_scale
    return layers


def mlp(layers, x):
    for layer in layers[:-1]:
        x = jnp.tanh(x @ layer["w"] + layer["b"])
    return x @ layers[-1]["w"] + layers[-1]["b"]


def policy_and_value(params, obs):
    obs = obs * OBS_SCALE
    return mlp(params["actor"], obs), 10.0 * mlp(params["critic"], obs)[..., 0]


def start_envs(key):
    obs = env.reset(key, cfg.num_envs)
    episode_length = jnp.zeros(cfg.num_envs, dtype=jnp.int32)
    episode_return = jnp.zeros(cfg.num_envs, dtype=jnp.float32)
    return obs, episode_length, episode_return


def rollout(params, envs, key):
    def env_step(carry, step_key):
        obs, length, total = carry
        action_key, reset_key = jax.random.split(step_key)
        logits, value = policy_and_value(params, obs)
        action = jax.random.categorical(action_key, logits)
        next_obs, reward, fell = env.step(obs, action)
        length = length + 1
        total = total + reward
        done = fell | (length >= cfg.max_steps)
        transition = Transition(obs, action, reward, done, value, total * done, length * done)
        next_obs = jnp.where(done[:, None], env.reset(reset_key, cfg.num_envs), next_obs)
        return (next_obs, jnp.where(done, 0, length), jnp.where(done, 0, total)), transition

    return jax.lax.scan(env_step, envs, jax.random.split(key, cfg.horizon))


def gae(batch, last_value):
    def backward(carry, transition):
        advantage, next_value = carry
        alive = 1.0 - transition.done
        delta = transition.reward + cfg.gamma * alive * next_value - transition.value
        advantage = delta + cfg.gamma * cfg.lam * alive * advantage
        return (advantage, transition.value), advantage

    _, advantages = jax.lax.scan(backward, (jnp.zeros_like(last_value), last_value), batch, reverse=True)
    return advantages, advantages + batch.value
# %%
def a2c_loss(params, batch, advantages, targets):
    logits, values = policy_and_value(params, batch.obs)
    log_probs = jax.nn.log_softmax(logits)
    chosen = jnp.take_along_axis(log_probs, batch.action[..., None], axis=-1)[..., 0]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(-1).mean()
    value_loss = optax.huber_loss(values, targets).mean()
    loss = -(chosen * advantages).mean() + cfg.value_coef * value_loss - cfg.entropy_coef * entropy
    return loss, entropy


optimizer = optax.adam(optax.linear_schedule(cfg.lr, cfg.lr / 10, cfg.updates))


@jax.jit
def update(params, opt_state, envs, key):
    envs, batch = rollout(params, envs, key)
    _, last_value = policy_and_value(params, envs[0])
    advantages, targets = gae(batch, last_value)
    grads, entropy = jax.grad(a2c_loss, has_aux=True)(params, batch, advantages, targets)
    updates, opt_state = optimizer.update(grads, opt_state)
    stats = jnp.array([batch.done.sum(), batch.finished_return.sum(), batch.finished_length.sum(), entropy])
    return optax.apply_updates(params, updates), opt_state, envs, stats


@jax.jit
def greedy_survival(params, key):
    def act(carry, _):
        obs, alive = carry
        obs, _, fell = env.step(obs, policy_and_value(params, obs)[0].argmax(-1))
        alive = alive & ~fell
        return (obs, alive), alive

    start = (env.reset(key, cfg.num_envs), jnp.ones(cfg.num_envs, bool))
    return jax.lax.scan(act, start, None, length=cfg.max_steps)[1].sum(0).mean()


def print_policy(params):
    """Shows which way the cart pushes, by pole angle (across) and angular speed (down)."""
    angles = np.linspace(-0.15, 0.15, 21)
    speeds = np.linspace(-1.0, 1.0, 5)
    grid = np.zeros((len(speeds), len(angles), 4), np.float32)
    grid[..., 2] = angles
    grid[..., 3] = speeds[:, None]
    logits, values = jax.device_get(jax.jit(policy_and_value)(params, grid))
    for speed, row, value in zip(speeds, logits.argmax(-1), values):
        arrows = "".join(">" if action else "<" for action in row)
        print(f"{speed:+.1f}  {arrows}  best value {value.max():.1f}")


def main():
    rng = np.random.default_rng(cfg.seed)
    params = {
        "actor": init_mlp(rng, [4, cfg.hidden, 2], 0.01),
        "critic": init_mlp(rng, [4, cfg.hidden, 1], 0.1),
    }
    opt_state = optimizer.init(params)
    key, env_key, eval_key = jax.random.split(jax.random.PRNGKey(cfg.seed), 3)
    envs = start_envs(env_key)
    curve, recent = [], []
    for i in range(1, cfg.updates + 1):
        key, subkey = jax.random.split(key)
        params, opt_state, envs, stats = update(params, opt_state, envs, subkey)
        recent.append(np.asarray(stats))
        if i % 50 == 0:
            episodes, total, length, entropy = np.mean(recent, axis=0)
            curve.append((total / episodes, length / episodes))
            recent = []
            print(f"update {i:3d} | return {curve[-1][0]:6.1f} | length {curve[-1][1]:6.1f} | entropy {entropy:.2f}")
    return params, np.array(curve), float(greedy_survival(params, eval_key))
# %% doctor
params, curve, survival = main()
print(f"the greedy policy lasts {survival:.0f} of {cfg.max_steps} steps")
print_policy(params)
