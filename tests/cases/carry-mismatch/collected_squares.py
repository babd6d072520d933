# /// case
# today = "TypeError"
# why = "The carry grows, in a loop that does not start at zero."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
squares = jax.lax.fori_loop(2, 5, lambda n, seen: jnp.append(seen, n * n), jnp.array([]))  # <- carry-mismatch
# %% check
assert squares.tolist() == [4, 9, 16]
