# /// case
# today = "TypeError"
# why = "The holder is immutable too, and both values read the old array."
# ///
# %%
import jax, jax.numpy as jnp
from collections import namedtuple
Deck = namedtuple("Deck", "cards")
# %% doctor
deck = Deck(jnp.array([1, 2, 3]))
deck.cards[0], deck.cards[2] = deck.cards[2], deck.cards[0]  # <- in-place
# %% check
assert deck.cards.tolist() == [3, 2, 1]
