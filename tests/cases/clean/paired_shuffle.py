# /// case
# set = "casebook"
# source = "original"
# today = "clean"
# why = "One key shuffles inputs and labels on purpose, so that they stay paired."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def shuffle(key, X, Y):
    return jax.random.permutation(key, X), jax.random.permutation(key, Y)

X, Y = shuffle(jax.random.key(0), jnp.arange(10.0), jnp.arange(10))
# %% check
assert X.tolist() == Y.tolist() != list(range(10)) and sorted(Y.tolist()) == list(range(10))
