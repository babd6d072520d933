# /// case
# today = "TypeError"
# why = "The helper shortens the queue that the other branch hands on, although that queue starts as zeros."
# ///
# %%
import jax
import jax.numpy as jnp
def shift(queue):
    rest = queue[1:]  # <- branch-mismatch
    return rest * 0.5

@jax.jit
def tick(queue, ready):
    return jax.lax.cond(ready.any(), shift, lambda kept: kept, queue)
# %% doctor
queue = jnp.zeros(3)
queue = tick(queue, jnp.array([True]))
# %% check
assert tick(jnp.arange(4.0), jnp.array([True])).tolist() == [0.5, 1, 1.5, 0]
