# /// case
# today = "NonConcreteBooleanIndexError"
# why = "A mask and its inverse both select."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def gap(s, m):
    return s[m].sum() - s[~m].sum()  # <- concretization
# %% doctor
o = gap(jnp.array([1., 4, 6]), jnp.array([False, True, True]))
# %% check
assert o == 9
