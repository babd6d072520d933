# /// case
# needs = ["optax"]
# source = "original"
# today = "TypeError"
# patch = true
# why = "Before the buffer is warm the skip branch reports the loss as the integer 0, while the learning branch reports a float. Return 0.0."
# ///
# %%
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

config = {
    "STATES": 4,
    "CAPACITY": 16,
    "LEARNING_STARTS": 4,
    "TOTAL_STEPS": 16,
    "GAMMA": 0.9,
    "LR": 1.0,
}

class Transition(NamedTuple):
    obs: Any
    action: Any
    reward: Any
    next_obs: Any

class Runner(NamedTuple):
    q: Any
    opt_state: Any
    buffer: Transition
    obs: Any
    t: Any
# %%
def ring_step(obs, action):
    """Action 1 moves round the ring and action 0 stays. Passing the start pays 1."""
    next_obs = (obs + action) % config["STATES"]
    reward = ((action == 1) & (next_obs == 0)).astype(jnp.float32)
    return next_obs, reward

def empty_buffer(capacity):
    ints = jnp.zeros(capacity, jnp.int32)
    return Transition(ints, ints, jnp.zeros(capacity), ints)

def push(buffer, slot, item):
    return jax.tree.map(lambda column, value: column.at[slot].set(value), buffer, item)

def td_loss(q, buffer, filled):
    bootstrap = jax.lax.stop_gradient(q[buffer.next_obs].max(-1))
    error = q[buffer.obs, buffer.action] - (buffer.reward + config["GAMMA"] * bootstrap)
    valid = jnp.arange(len(error)) < filled
    return jnp.sum(valid * error**2) / filled
# %%
def make_train(config):
    tx = optax.sgd(config["LR"])

    def _learn(runner):
        loss, grads = jax.value_and_grad(td_loss)(runner.q, runner.buffer, runner.t)
        updates, opt_state = tx.update(grads, runner.opt_state)
        q = optax.apply_updates(runner.q, updates)
        return runner._replace(q=q, opt_state=opt_state), {"loss": loss, "learned": True}

    def _env_step(runner, action):
        next_obs, reward = ring_step(runner.obs, action)
        item = Transition(runner.obs, action, reward, next_obs)
        runner = runner._replace(
            buffer=push(runner.buffer, runner.t % config["CAPACITY"], item),
            obs=next_obs,
            t=runner.t + 1,
        )
        runner, info = jax.lax.cond(  # <- branch-mismatch
            runner.t > config["LEARNING_STARTS"],
            _learn,
            lambda runner: (runner, {"loss": 0, "learned": False}),  # <- branch-mismatch
            runner,
        )
        return runner, {**info, "reward": reward}

    def train(actions):
        q = jnp.zeros((config["STATES"], 2))
        buffer = empty_buffer(config["CAPACITY"])
        runner = Runner(q, tx.init(q), buffer, jnp.int32(0), jnp.int32(0))
        runner, log = jax.lax.scan(_env_step, runner, actions)
        return {"runner": runner, "log": log}

    return train
# %%
def scripted_behaviour(steps):
    """Off-policy data: move three times, then wait once."""
    return (np.arange(steps) % 4 != 3).astype("int32")

def print_policy(q):
    for state, row in enumerate(np.asarray(q)):
        choice = "move" if row.argmax() == 1 else "stay"
        print(f"state {state}: {choice}  Q = {np.round(row, 2)}")

train_jit = jax.jit(make_train(config))
# %% doctor
out = jax.block_until_ready(train_jit(scripted_behaviour(config["TOTAL_STEPS"])))
log = jax.device_get(out["log"])
print("updates:", log["learned"].sum(), "return:", log["reward"].sum())
print_policy(out["runner"].q)
# %% check
assert log["learned"].tolist() == [False] * 4 + [True] * 12
assert np.allclose(log["loss"][:5], [0, 0, 0, 0, 0.2])
assert np.asarray(out["runner"].q).argmax(1).tolist() == [1, 1, 1, 1]
