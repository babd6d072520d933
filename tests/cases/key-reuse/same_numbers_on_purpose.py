# /// case
# today = "clean"
# why = "Demonstrations, sweeps, checks and evaluations want the same draws."
# ///
# %%
import jax, jax.numpy as jnp
from jax import random

def payoff(scale, key):
    return (scale * random.normal(key, (8,))).max()

def project(x):
    return x @ random.normal(random.key(9), (2, 2))
# %% doctor
a, b, c, d, e, f, g = random.split(random.key(0), 7)
print(random.normal(a), random.normal(a))
curve = [payoff(scale, b) for scale in jnp.linspace(1, 2, 3)]
assert jnp.allclose(payoff(1.0, c), jax.jit(payoff)(1.0, c))
surface = jax.vmap(payoff, in_axes=(0, None))(jnp.arange(3.0), d)
scale, scores = 1.0, []
for epoch in range(3):
    scale = scale / 2
    scores.append(payoff(scale, e))
for width in (2, 3):
    start = payoff(1.0, f)
slope = (payoff(1.1, g) - payoff(0.9, g)) / 0.2
x = jnp.ones(2)
for _ in range(3):
    x = project(x)
