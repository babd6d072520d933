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

def denoising_error(k, clean):
    guess = 0.5 * (clean + 0.1 * random.normal(k, clean.shape))
    return (guess - random.normal(k, clean.shape)) ** 2

def risk(k, theta):
    return (theta * random.normal(k, (4,))).std()

def slopes(k, theta):
    base = risk(k, theta)
    return [risk(k, theta.at[i].add(0.1)) - base for i in range(2)]
# %% doctor
def study(a, b, c, theta):
    theta = nudge(theta, a, 0.1)
    theta = nudge(theta, a, -0.2)
    theta = nudge(theta, a, 0.1)
    gain = greedy(b) - cautious(b)
    high = jnp.exp(1.1 * random.normal(c, (4,))).mean()
    low = jnp.exp(0.9 * random.normal(c, (4,))).mean()
    return theta, gain, (high - low) / 0.2

extras = denoising_error(random.key(1), jnp.ones(4)), slopes(random.key(2), jnp.ones(4))
results = study(*random.split(random.key(0), 3), jnp.ones(4))
