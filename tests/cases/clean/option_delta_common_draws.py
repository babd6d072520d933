# /// case
# set = "casebook"
# source = "https://github.com/google/flax/issues/3115"
# today = "clean"
# why = "The same key is passed twice on purpose: a finite difference needs common random numbers, and splitting the key would ruin the estimate."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def call_price(spot, key):
    final = spot * jnp.exp(0.2 * jax.random.normal(key, (4000,)) - 0.02)
    return jnp.maximum(final - 100.0, 0.0).mean()
# %% doctor
common_key = jax.random.key(4)
bump = 0.01
delta = (call_price(100.0 + bump, common_key) - call_price(100.0 - bump, common_key)) / (2 * bump)
# %% check
assert abs(float(delta) - 0.54) < 0.04
