# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The loop splits the root key in every generation without advancing it, so each generation tries the same perturbations. Keep the new key."
# ///
# %%
# Tune a PID controller for a heated block with a plain evolution strategy
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import random

POPULATION = 8
GENERATIONS = 6
SIGMA = 0.2
STEP_SIZE = 0.3
SETPOINT = 1.0
DT = 0.2
TICKS = 15
# %%
class Plant(NamedTuple):
    temperature: jax.Array
    integral: jax.Array
    last_error: jax.Array


def heater_power(gains, plant, error):
    kp, ki, kd = gains
    slope = (error - plant.last_error) / DT
    return jnp.clip(kp * error + ki * plant.integral + 0.1 * kd * slope, 0.0, 4.0)


def closed_loop(log_gains):
    gains = jnp.exp(log_gains)

    def tick(plant, _):
        error = SETPOINT - plant.temperature
        power = heater_power(gains, plant, error)
        temperature = plant.temperature + DT * (power - plant.temperature)
        return Plant(temperature, plant.integral + DT * error, error), (error, power)

    cold = Plant(jnp.zeros(()), jnp.zeros(()), jnp.ones(()))
    return jax.lax.scan(tick, cold, None, length=TICKS)[1]


def cost(log_gains):
    errors, powers = closed_loop(log_gains)
    return jnp.mean(errors**2) + 1e-3 * jnp.mean(powers**2)
# %%
class Search(NamedTuple):
    centre: jax.Array
    best_cost: jax.Array


def centred_ranks(costs):
    ranks = jnp.argsort(jnp.argsort(costs))
    return 0.5 - ranks / (len(costs) - 1)


@jax.jit
def ask(search, key):
    half = random.normal(key, (POPULATION // 2, search.centre.size))
    noise = jnp.concatenate([half, -half])
    return search.centre + SIGMA * noise, noise


@jax.jit
def tell(search, noise, costs):
    direction = centred_ranks(costs) @ noise / POPULATION / SIGMA
    return Search(
        centre=search.centre + STEP_SIZE * direction,
        best_cost=jnp.minimum(search.best_cost, costs.min()),
    )


score_all = jax.jit(jax.vmap(cost))


def show_gains(search):
    kp, ki, kd = np.exp(search.centre)
    return f"kp={kp:.2f} ki={ki:.2f} kd={kd:.2f}"
# %% doctor
rng = random.PRNGKey(2024)
search = Search(centre=jnp.array([-1.0, -1.0, -1.0]), best_cost=jnp.float32(jnp.inf))
archive = []

for generation in range(GENERATIONS):
    _, ask_key = random.split(rng)  # <- key-reuse
    candidates, noise = ask(search, ask_key)  # <- key-reuse
    costs = score_all(candidates)
    search = tell(search, noise, costs)
    archive.append({
        "noise": np.asarray(noise),
        "mean_cost": float(costs.mean()),
    })
    print(f"gen {generation}: best {float(search.best_cost):.4f}  {show_gains(search)}")

print("final:", show_gains(search))
gain = 1 - archive[-1]["mean_cost"] / archive[0]["mean_cost"]
print(f"the population improved by {gain:.0%}")
# %% check
assert len({entry["noise"].tobytes() for entry in archive}) == GENERATIONS
assert archive[-1]["mean_cost"] < archive[0]["mean_cost"]
