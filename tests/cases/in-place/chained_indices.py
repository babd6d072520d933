# /// case
# today = "TypeError"
# why = "The array is an entry of a dict, and is indexed twice."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
board = {"cells": jnp.zeros((2, 2))}
board["cells"][1][0] += 3  # <- in-place
# %% check
assert board["cells"].tolist() == [[0, 0], [3, 0]]
