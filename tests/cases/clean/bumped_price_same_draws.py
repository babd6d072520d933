# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Both prices use the same draws on purpose, so that their difference is not swamped by noise."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def price(spot, key):
    z = jax.random.normal(key, (1000,))
    return jnp.maximum(spot * jnp.exp(0.2 * z) - 100, 0).mean()

key = jax.random.key(0)
delta = (price(100.1, key) - price(99.9, key)) / 0.2
print("delta", delta)
# %% check
assert abs(float(delta) - float(jax.grad(price)(100.0, jax.random.key(0)))) < 0.005
