# /// case
# today = "TypeError"
# why = "No array at hand has the length of the differences, so only the other branch can give it."
# ///
# %%
import jax
import jax.numpy as jnp
def slopes(samples):
    return jnp.diff(samples)

def flat(samples):
    return 0.0  # <- branch-mismatch

def trend(samples):
    return jax.lax.cond(samples.std() > 0, slopes, flat, samples)
# %% doctor
none = trend(jnp.ones(4))
# %% check
assert none.tolist() == [0, 0, 0] and trend(jnp.arange(3.0)).tolist() == [1, 1]
