# /// case
# today = "TypeError"
# why = "One branch returns the pair the other way round."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def advance(position, count):
    return count + 1, position * 2  # <- branch-mismatch
position, count = jax.lax.cond(jnp.array(True), advance, lambda p, c: (p, c), jnp.ones(2), 0)
# %% check
assert position.tolist() == [2, 2] and count == 1
