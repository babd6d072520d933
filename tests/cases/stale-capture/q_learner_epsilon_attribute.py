# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The jitted act method treats self as static and reads self.epsilon, so the decayed values are never seen and the agent explores for ever. Pass epsilon as an argument."
# ///
# %% file cliff.py
"""A ledge of five cells. Action 1 walks on, action 0 falls back to the start."""
import numpy as np

N_STATES = 5
N_ACTIONS = 2


class Ledge:
    def __init__(self, copies):
        self.copies = copies
        self.position = np.zeros(copies, dtype=np.int32)

    def reset(self):
        self.position[:] = 0
        return self.position.copy()

    def step(self, actions):
        moved = np.where(actions == 1, self.position + 1, 0)
        done = moved == N_STATES
        reward = np.where(actions == 1, 0.1, -1.0) + done
        self.position = np.where(done, 0, moved).astype(np.int32)
        return self.position.copy(), reward.astype(np.float32), done
# %%
import functools

import jax
import jax.numpy as jnp
import numpy as np

from cliff import N_ACTIONS, N_STATES, Ledge
# %%
class QAgent:
    def __init__(self, lr=0.5, gamma=0.9):
        self.lr = lr
        self.gamma = gamma
        self.epsilon = 1.0

    def init(self):
        return jnp.zeros((N_STATES, N_ACTIONS))

    @functools.partial(jax.jit, static_argnums=0)  # <- stale-capture
    def act(self, q, states, key):
        coin_key, action_key = jax.random.split(key)
        explore = jax.random.uniform(coin_key, states.shape) < self.epsilon  # <- stale-capture
        anything = jax.random.randint(action_key, states.shape, 0, N_ACTIONS)
        return jnp.where(explore, anything, q[states].argmax(axis=-1))

    @functools.partial(jax.jit, static_argnums=0)
    def learn(self, q, states, actions, rewards, following, done):
        target = rewards + self.gamma * q[following].max(axis=-1) * ~done
        error = target - q[states, actions]
        visits = jnp.zeros_like(q).at[states, actions].add(1.0)
        change = jnp.zeros_like(q).at[states, actions].add(error)
        return q + self.lr * change / jnp.maximum(visits, 1.0)

    def end_episode(self):
        self.epsilon = max(0.0, self.epsilon - 0.25)  # <- stale-capture
# %%
def run_episode(agent, env, q, key, length=8):
    states = env.reset()
    earned = 0.0
    falls = 0
    for _ in range(length):
        key, subkey = jax.random.split(key)
        actions = np.asarray(agent.act(q, states, subkey))
        following, rewards, done = env.step(actions)
        q = agent.learn(q, states, actions, rewards, following, done)
        states = following
        earned += float(rewards.mean())
        falls += int((actions == 0).sum())
    return q, {"earned": earned, "falls": falls}


def arrows(q):
    return "".join("<>"[a] for a in np.asarray(q).argmax(axis=-1))


def log_line(episode, agent, q, stats):
    print(
        f"episode {episode}  eps {agent.epsilon:.2f}  "
        f"return {stats['earned']:+.2f}  falls {stats['falls']:>3}  {arrows(q)}"
    )
# %% doctor
agent = QAgent()
env = Ledge(copies=32)
q = agent.init()
master = jax.random.PRNGKey(3)
episodes = []

for episode in range(7):
    q, stats = run_episode(agent, env, q, jax.random.fold_in(master, episode))
    log_line(episode, agent, q, stats)
    episodes.append(stats)
    agent.end_episode()

print("learned values:")
print(np.round(np.asarray(q), 2))
# %% check
assert episodes[0]["falls"] > 80 and episodes[-1]["falls"] == 0
assert arrows(q) == ">>>>>"
