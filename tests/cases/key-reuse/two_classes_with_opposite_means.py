# /// case
# today = "silent"
# why = "The sign that differs is a mean's, and not the noise's, so both classes get the same noise."
# ///
# %%
from jax import random

def blob(k, centre):
    return centre + random.normal(k, (4,))

def classes(k):
    return blob(k, 2.0), blob(k, -2.0)  # <- key-reuse
# %% doctor
left, right = classes(random.key(0))
# %% check
assert (left - right).std() > 0.1
