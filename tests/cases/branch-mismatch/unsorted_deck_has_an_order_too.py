# /// case
# today = "TypeError"
# why = "A deck that is left alone is in the order 0, 1, 2. Zeros would name the first card three times."
# ///
# %%
import jax
import jax.numpy as jnp
def tidy(deck):
    order = jnp.argsort(deck)
    return deck[order], order

def leave(deck):
    return deck, -1  # <- branch-mismatch
# %% doctor
deck, order = jax.jit(lambda deck: jax.lax.cond(deck[0] > 5, tidy, leave, deck))(jnp.array([3.0, 1.0, 2.0]))
# %% check
assert order.tolist() == [0, 1, 2]
