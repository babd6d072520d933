# /// case
# today = "TypeError"
# why = "The body reads the sequence that it extends."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def extend(tokens, _):
    return jnp.append(tokens, tokens[-1] + tokens[-2]), None  # <- carry-mismatch
sequence, _ = jax.lax.scan(extend, jnp.array([1, 1]), None, length=3)
# %% check
assert sequence.tolist() == [1, 1, 2, 3, 5]
