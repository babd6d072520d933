# /// case
# today = "silent"
# why = "Python takes one side of the coin while tracing."
# ///
# %% doctor
import random
import jax, jax.numpy as jnp

@jax.jit
def augment(row):
    if random.random() < 0.5:  # <- frozen-random
        row = row[::-1]
    return row

random.seed(0)
firsts = {int(augment(jnp.arange(2))[0]) for _ in range(20)}
# %% check
assert firsts == {0, 1}
