# /// case
# today = "clean"
# why = "The same noise is wanted with both signs, and under two rules that are compared."
# ///
# %%
import jax, jax.numpy as jnp
from jax import random

def nudge(theta, k, size):
    return theta + size * random.normal(k, theta.shape)

def greedy(k):
    return random.normal(k, (4,)).max()

def cautious(k):
    return random.normal(k, (4,)).mean()
# %% doctor
def study(a, b, c, theta):
    theta = nudge(theta, a, 0.1)
    theta = nudge(theta, a, -0.2)
    theta = nudge(theta, a, 0.1)
    gain = greedy(b) - cautious(b)
    high = jnp.exp(1.1 * random.normal(c, (4,))).mean()
    low = jnp.exp(0.9 * random.normal(c, (4,))).mean()
    return theta, gain, (high - low) / 0.2

results = study(*random.split(random.key(0), 3), jnp.ones(4))
