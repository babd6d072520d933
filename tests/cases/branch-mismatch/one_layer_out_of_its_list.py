# /// case
# today = "TypeError"
# why = "The helper stores a bare array where the cache that the other branch keeps has a list."
# ///
# %%
import jax
import jax.numpy as jnp
def refresh(x):
    return {"age": 0, "layers": jnp.tanh(x)}  # <- branch-mismatch

def cached(cache, x):
    return jax.lax.cond(
        cache["age"] > 2,
        lambda: refresh(x),
        lambda: cache,
    )
# %% doctor
cache = jax.jit(cached)({"age": 3, "layers": [jnp.ones(2)]}, jnp.zeros(2))
# %% check
assert cache["layers"][0].tolist() == [0, 0]
