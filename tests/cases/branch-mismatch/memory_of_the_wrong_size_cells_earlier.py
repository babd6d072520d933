# /// case
# today = "TypeError"
# why = "The memory was made with one slot too many, and the branch that keeps it is right."
# ///
# %%
import jax
import jax.numpy as jnp
BANDS = 3
memory = jnp.zeros(BANDS + 1)  # <- branch-mismatch
# %%
@jax.jit
def listen(memory, loudness):
    return jax.lax.cond(loudness > 1, lambda: loudness * jnp.ones(BANDS), lambda: memory)
# %% doctor
heard = listen(memory, 2.0)
# %% check
assert heard.tolist() == [2, 2, 2]
