# /// case
# today = "TypeError"
# why = "A flag picks between two lengths, so it must be static."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
@jax.jit
def thin(samples, halve):
    return jax.lax.cond(halve, lambda s: s[::2], lambda s: s, samples)  # <- branch-mismatch
short, full = thin(jnp.arange(4), True), thin(jnp.arange(4), False)
# %% check
assert short.tolist() == [0, 2] and full.tolist() == [0, 1, 2, 3]
