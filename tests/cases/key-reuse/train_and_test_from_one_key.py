# /// case
# today = "silent"
# why = "Two data sets of different sizes are drawn from one key, so one is the start of the other."
# ///
# %%
import jax
import jax.numpy as jnp

def make_data(key, n):
    return jax.random.normal(key, (n,))

key = jax.random.key(0)
# %% doctor
train = make_data(key, 50)
held_out = make_data(key, 10)  # <- key-reuse
# %% check
assert not jnp.isin(held_out, train).any()
