# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "A proposal below zero has a non-finite energy and is rejected, as meant. The chain stays positive and finite."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np

def energy(x):
    return x - jnp.log(x)  # a gamma distribution with mean 2

def move(x, key):
    jump_key, accept_key = jax.random.split(key)
    proposal = x + 2.0 * jax.random.normal(jump_key)
    rise = energy(proposal) - energy(x)
    valid = jnp.isfinite(rise)
    x = jnp.where(valid & (jax.random.exponential(accept_key) > rise), proposal, x)
    return x, (x, valid)
# %% doctor
_, (chain, valid) = jax.lax.scan(move, jnp.float32(1.0), jax.random.split(jax.random.key(0), 4000))
# %% check
assert np.isfinite(chain).all() and chain.min() > 0 and 0.5 < valid.mean() < 0.95
assert abs(float(chain.mean()) - 2) < 0.25
