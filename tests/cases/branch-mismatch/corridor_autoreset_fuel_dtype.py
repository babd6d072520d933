# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "reset builds the fuel as an integer while a step leaves it a float, so the auto-reset branches differ in dtype. Start the fuel as a float."
# ///
# %% file corridor.py
from typing import NamedTuple

import jax
import jax.numpy as jnp


class EnvParams(NamedTuple):
    length: int = 3
    tank: int = 5
    burn: float = 0.75
    horizon: int = 6


class EnvState(NamedTuple):
    cell: jax.Array
    fuel: jax.Array
    t: jax.Array


class Corridor:
    """Drive right to reach the goal before the fuel or the clock runs out."""

    num_actions = 2

    def __init__(self, params=EnvParams()):
        self.params = params

    def reset(self):
        return EnvState(
            cell=jnp.int32(0),
            fuel=jnp.asarray(self.params.tank),  # <- branch-mismatch
            t=jnp.int32(0),
        )

    def observe(self, state):
        return jnp.stack([state.cell / self.params.length, state.fuel / self.params.tank])

    def transition(self, state, action):
        cell = jnp.clip(state.cell + 2 * action - 1, 0, self.params.length)
        moved = EnvState(cell, state.fuel - self.params.burn, state.t + 1)
        arrived = cell == self.params.length
        done = arrived | (moved.fuel <= 0) | (moved.t >= self.params.horizon)
        return moved, jnp.where(arrived, 1.0, -0.1), done


class AutoReset:
    def __init__(self, env):
        self.env = env

    def reset(self):
        state = self.env.reset()
        return state, self.env.observe(state)

    def step(self, state, action):
        moved, reward, done = self.env.transition(state, action)
        state = jax.lax.cond(done, self.env.reset, lambda: moved)  # <- branch-mismatch
        return state, self.env.observe(state), reward, done
# %%
import jax
import jax.numpy as jnp
import numpy as np
from corridor import AutoReset, Corridor

env = AutoReset(Corridor())
GAMMA = 0.9
policy = {"w": jnp.zeros((2, 2)), "b": jnp.array([0.0, 1.0])}
# %%
def greedy(policy, obs):
    return jnp.argmax(obs @ policy["w"] + policy["b"])

@jax.jit
def act_and_step(policy, state, obs):
    action = greedy(policy, obs)
    state, next_obs, reward, done = env.step(state, action)
    record = {"obs": obs, "action": action, "reward": reward, "done": done}
    return state, next_obs, record

def collect(policy, steps):
    state, obs = env.reset()
    records = []
    for _ in range(steps):
        state, obs, record = act_and_step(policy, state, obs)
        records.append(record)
    return jax.tree.map(lambda *xs: np.stack(xs), *records)

def discounted(rewards, dones):
    out, tail = [], 0.0
    for r, d in zip(rewards[::-1], dones[::-1]):
        tail = r + GAMMA * tail * (not d)
        out.append(tail)
    return np.array(out[::-1])
# %% doctor
rollout = collect(policy, 6)
returns = discounted(rollout["reward"], rollout["done"])
print("episodes:", rollout["done"].sum(), "first return:", returns[0])
# %% check
assert rollout["done"].tolist() == [False, False, True] * 2
assert np.allclose(rollout["obs"][:, 1], [1.0, 0.85, 0.7] * 2)
assert np.allclose(returns, [0.62, 0.8, 1.0] * 2)
