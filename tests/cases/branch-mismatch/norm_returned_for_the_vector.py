# /// case
# today = "TypeError"
# why = "The norm only decides whether to clip, and the other branch should leave the vector alone."
# ///
# %%
import jax
import jax.numpy as jnp
def clip(v):
    return jax.lax.cond(jnp.linalg.norm(v) > 1, lambda: v / jnp.linalg.norm(v), lambda: jnp.linalg.norm(v))  # <- branch-mismatch
# %% doctor
short = clip(jnp.array([0.5, 0.0]))
# %% check
assert short.tolist() == [0.5, 0]
