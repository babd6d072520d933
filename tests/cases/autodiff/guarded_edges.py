# /// case
# today = "clean"
# why = "Each edge is guarded, each exponential is stable, and each loop has a known length."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def angle(a, b):
    cosine = jnp.dot(a, b) / (jnp.linalg.norm(a) * jnp.linalg.norm(b))
    return jnp.arccos(jnp.clip(cosine, -1 + 1e-6, 1 - 1e-6))

def spread(loads):
    return jnp.sqrt(jnp.var(loads) + 1e-8)

def halve(x, times):
    return lax.fori_loop(0, times, lambda _, v: v / 2, x)

def surprise(logits):
    return -jax.nn.log_softmax(logits)[1], (logits.max(), logits.min())
# %% doctor
turn = jax.grad(angle)(jnp.ones(3), jnp.ones(3))
level = jax.grad(spread)(jnp.ones(3))
rate = jax.jit(jax.grad(halve), static_argnums=1)(1.0, 2)
pull, (high, low) = jax.grad(surprise, has_aux=True)(jnp.array([150.0, 0.0]))
# %% check
assert all(jnp.isfinite(each).all() for each in (turn, level, pull)) and rate == 0.25
