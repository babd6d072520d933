# /// case
# today = "silent"
# why = "Both layers are given the first of the keys."
# ///
# %%
from jax import random

def layer(k, n):
    return 0.1 * random.normal(k, (n,))

def network(key):
    ks = random.split(key, 2)
    first = layer(ks[0], 500)
    return first, layer(ks[0], 500)  # <- key-reuse
# %% doctor
first, second = network(random.key(0))
# %% check
assert (first != second).any()
