# /// case
# needs = []
# source = "original"
# today = "TypeError"
# patch = true
# why = "static_argnums was counted without self, so position 2 is the array of plans and the cost name is traced. The static positions are 0 and 3."
# ///
# %% file vehicles.py
import jax.numpy as jnp


class Cart:
    """A point mass on a rail, with linear drag. The state is (position, speed)."""

    def __init__(self, mass=1.0, drag=0.1, dt=0.25, max_force=2.0):
        self.mass = mass
        self.drag = drag
        self.dt = dt
        self.max_force = max_force

    def step(self, state, force):
        position, speed = state
        force = jnp.clip(force, -self.max_force, self.max_force)
        speed = speed + self.dt * (force - self.drag * speed) / self.mass
        return jnp.stack([position + self.dt * speed, speed])


def quadratic(error, force):
    return error[0] ** 2 + 0.1 * error[1] ** 2 + 0.01 * force**2


def absolute(error, force):
    return jnp.abs(error[0]) + 0.1 * jnp.abs(error[1]) + 0.01 * jnp.abs(force)


COSTS = {"quadratic": quadratic, "absolute": absolute}
# %%
import functools

import jax
import jax.numpy as jnp
import numpy as np
from vehicles import COSTS, Cart

cart = Cart()
GOAL = np.array([1.0, 0.0], "float32")
# %%
class CrossEntropyPlanner:
    def __init__(self, system, horizon=5, population=48, elites=6, rounds=2, seed=0):
        self.system = system
        self.horizon = horizon
        self.population = population
        self.elites = elites
        self.rounds = rounds
        self.rng = np.random.default_rng(seed)
        self.mean = np.zeros(horizon)

    def _cost_of(self, state, plan, stage):
        def body(state, force):
            state = self.system.step(state, force)
            return state, stage(state - GOAL, force)

        return jax.lax.scan(body, state, plan)[1].sum()

    @functools.partial(jax.jit, static_argnums=(0, 2))  # <- static-arg
    def score(self, state, plans, cost):  # <- static-arg
        stage = COSTS[cost]
        return jax.vmap(lambda plan: self._cost_of(state, plan, stage))(plans)

    def propose(self, spread):
        noise = self.rng.normal(size=(self.population, self.horizon))
        return (self.mean + spread * noise).astype("float32")

    def act(self, state, cost="quadratic"):
        spread = np.full(self.horizon, 1.5)
        for _ in range(self.rounds):
            plans = self.propose(spread)
            scores = np.asarray(self.score(state, plans, cost))
            elite = plans[np.argsort(scores)[: self.elites]]
            self.mean, spread = elite.mean(0), elite.std(0) + 0.05
        force = self.mean[0]
        self.mean = np.append(self.mean[1:], 0.0)
        return float(force)
# %%
def closed_loop(cost, steps=12):
    planner = CrossEntropyPlanner(cart)
    state = jnp.zeros(2)
    states, forces = [], []
    for _ in range(steps):
        force = planner.act(state, cost)
        state = cart.step(state, force)
        states.append(np.asarray(state))
        forces.append(force)
    return np.array(states), np.array(forces)

def describe(states, forces):
    close = np.abs(states[:, 0] - GOAL[0]) < 0.1
    return {
        "rise_time": float(np.argmax(close) * cart.dt) if close.any() else None,
        "overshoot": float(max(0.0, states[:, 0].max() - GOAL[0])),
        "effort": float(np.abs(forces).sum() * cart.dt),
    }
# %% doctor
runs = {}
for cost in COSTS:
    runs[cost] = closed_loop(cost)
    print(cost, describe(*runs[cost]))
# %% check
assert set(runs) == {"quadratic", "absolute"}
assert all(s.shape == (12, 2) and abs(s[-1, 0] - 1.0) < 0.2 for s, _ in runs.values())
assert not np.allclose(runs["quadratic"][1], runs["absolute"][1])
