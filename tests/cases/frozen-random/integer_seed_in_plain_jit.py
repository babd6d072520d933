# /// case
# today = "silent"
# needs = ["keras"]
# why = "No layer is there to hold a generator."
# ///
# %%
import jax, jax.numpy as jnp, keras

@jax.jit
def jitter(x):
    return x + keras.random.normal(x.shape, seed=1)  # <- frozen-random
# %% doctor
a, b = jitter(jnp.ones(2)), jitter(jnp.ones(2))
# %% check
assert (a != b).all()
