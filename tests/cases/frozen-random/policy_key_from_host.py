# /// case
# set = "casebook"
# source = "https://github.com/google/torchax/issues/17"
# today = "silent"
# why = "The key is seeded from Python's random module inside the jitted function, so one seed is baked in and the same action comes back every time. Pass a fresh key in."
# ///
# %%
from random import getrandbits
import jax
import jax.numpy as jnp

def fresh_key():
    return jax.random.PRNGKey(getrandbits(31))  # <- frozen-random

@jax.jit
def act(logits):
    return jax.random.categorical(fresh_key(), logits)  # <- frozen-random
# %% doctor
logits = jnp.array([0.0, 0.0, 0.0, -jnp.inf])
actions = [int(act(logits)) for _ in range(60)]
# %% check
assert len(actions) == 60 and set(actions) == {0, 1, 2}
