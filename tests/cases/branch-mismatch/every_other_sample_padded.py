# /// case
# today = "TypeError"
# why = "The padding must follow the length of the signal, and not the one that was seen."
# ///
# %%
import jax
import jax.numpy as jnp
@jax.jit
def thin(signal):
    return jax.lax.cond(signal.sum() > 0, lambda s: 2 * s[::2], lambda s: -s, signal)  # <- branch-mismatch
# %% doctor
thinned = thin(jnp.ones(4))
# %% check
assert thinned.tolist() == [2, 2, 0, 0] and thin(jnp.ones(6)).tolist() == [2, 2, 2, 0, 0, 0]
