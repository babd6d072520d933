# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "Indices past the end are meant: mode='fill' reads zeros there, and mode='drop' leaves values above the last bin uncounted."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def look_ahead(x, steps):
    return x.at[jnp.arange(len(x)) + steps].get(mode="fill", fill_value=0.0)

@jax.jit
def histogram(bins):
    return jnp.zeros(3, int).at[bins].add(1, mode="drop")
# %% doctor
ahead = look_ahead(jnp.arange(1.0, 6.0), 2)
counts = histogram(jnp.array([0, 2, 2, 3, 7, 1]))
# %% check
assert ahead.tolist() == [3, 4, 5, 0, 0] and counts.tolist() == [1, 1, 2]
