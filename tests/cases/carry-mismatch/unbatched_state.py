# /// case
# today = "TypeError"
# why = "The state lacks the batch axis, whose size varies between calls."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def encode(sequence, width=3):
    hidden = jnp.zeros(width)  # <- carry-mismatch
    def cell(h, token):
        return h + token @ jnp.ones((1, width)), None
    return jax.lax.scan(cell, hidden, sequence)[0]
codes = encode(jnp.ones((4, 2, 1)))
# %% check
assert codes.tolist() == [[4] * 3] * 2 and encode(jnp.ones((4, 5, 1))).shape == (5, 3)
