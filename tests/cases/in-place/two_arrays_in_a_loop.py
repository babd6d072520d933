# /// case
# today = "TypeError"
# why = "A loop assigns to the items of two arrays."
# ///
# %%
import jax, jax.numpy as jnp

def sim(n):
    x, v = jnp.zeros(n), jnp.ones(n)
    for t in range(1, n):
        v[t] = v[t-1] * 2  # <- in-place
        x[t] = x[t-1] + v[t]
    return x
# %% doctor
o = sim(3)
# %% check
assert o.tolist() == [0, 2, 6]
