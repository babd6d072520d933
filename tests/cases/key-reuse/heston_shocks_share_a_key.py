# /// case
# needs = []
# source = "original"
# today = "silent"
# patch = true
# why = "The price and variance shocks are drawn with the same key, so they are identical and the correlation is wrong. Split the key."
# ///
# %% file market.py
from dataclasses import dataclass

import jax
import jax.numpy as jnp


@dataclass(frozen=True)
class Heston:
    spot: float = 100.0
    rate: float = 0.02
    v0: float = 0.04
    kappa: float = 1.5
    theta: float = 0.04
    xi: float = 0.3
    rho: float = -0.5

    def feller(self):
        return 2 * self.kappa * self.theta >= self.xi**2


def white_noise(key, paths):
    return jax.random.normal(key, (paths,))


def correlated_shocks(key, rho, paths):
    z_price = white_noise(key, paths)  # <- key-reuse
    z_other = white_noise(key, paths)  # <- key-reuse
    return z_price, rho * z_price + (1 - rho**2) ** 0.5 * z_other


def simulate(model, key, maturity, steps, paths):
    dt = maturity / steps

    def euler(carry, step_key):
        log_s, v = carry
        z_s, z_v = correlated_shocks(step_key, model.rho, paths)
        vol = jnp.sqrt(jnp.maximum(v, 0.0) * dt)
        log_s = log_s + (model.rate - 0.5 * v) * dt + vol * z_s
        v = v + model.kappa * (model.theta - v) * dt + model.xi * vol * z_v
        return (log_s, v), (jnp.exp(log_s), v)

    start = (jnp.full(paths, jnp.log(model.spot)), jnp.full(paths, model.v0))
    _, (prices, variances) = jax.lax.scan(euler, start, jax.random.split(key, steps))
    return prices, variances
# %%
import math

import jax
import numpy as np
import market

model = market.Heston()
assert model.feller()
MATURITY, STEPS, PATHS = 0.5, 6, 1000
simulate = jax.jit(market.simulate, static_argnums=(0, 2, 3, 4))
# %%
def european(prices, strike):
    return np.maximum(prices[-1] - strike, 0.0)

def asian(prices, strike):
    return np.maximum(prices.mean(0) - strike, 0.0)

def up_and_out(prices, strike, barrier=125.0):
    return european(prices, strike) * (prices.max(0) < barrier)

def present_value(payoff):
    discounted = math.exp(-model.rate * MATURITY) * payoff
    return discounted.mean(), discounted.std() / math.sqrt(len(payoff))

def black_scholes(strike, vol):
    cdf = lambda z: 0.5 * (1 + math.erf(z / math.sqrt(2)))
    spread = vol * math.sqrt(MATURITY)
    d1 = (math.log(model.spot / strike) + model.rate * MATURITY) / spread + spread / 2
    return model.spot * cdf(d1) - strike * math.exp(-model.rate * MATURITY) * cdf(d1 - spread)

BOOK = {"european": european, "asian": asian, "barrier": up_and_out}
# %%
def implied_vol(price, strike, low=0.01, high=1.0):
    for _ in range(30):
        middle = 0.5 * (low + high)
        if black_scholes(strike, middle) < price:
            low = middle
        else:
            high = middle
    return middle

def smile(prices, strikes=(90.0, 100.0, 110.0)):
    values = {k: present_value(european(prices, k))[0] for k in strikes}
    return {k: implied_vol(v, k) for k, v in values.items()}
# %% doctor
prices, variances = jax.device_get(simulate(model, jax.random.key(11), MATURITY, STEPS, PATHS))
quotes = {}
for name, payoff in BOOK.items():
    quotes[name], error = present_value(payoff(prices, 100.0))
    print(f"{name:9s} {quotes[name]:6.2f} +- {error:.2f}")
print("flat-vol benchmark", round(black_scholes(100.0, 0.2), 2))
# %% check
assert prices.shape == (6, 1000)
assert abs(np.corrcoef(np.log(prices[0]), variances[0])[0, 1] + 0.5) < 0.12
assert abs(quotes["european"] - 6.1) < 1.3
