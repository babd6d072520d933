# /// case
# today = "TypeError"
# patch = false
# why = "A dict whose keys count from 0 is indexed by a mapped action."
# ///
# %%
import jax, jax.numpy as jnp

MOVES = {0: (0, 1), 1: (1, 0), 2: (0, -1)}

def move(pos, a):
    return pos + jnp.array(MOVES[a])  # <- concretization
# %% doctor
o = jax.vmap(move)(jnp.zeros((2, 2)), jnp.array([2, 1]))
# %% check
assert o.tolist() == [[0, -1], [1, 0]]
