# /// case
# today = "NonConcreteBooleanIndexError"
# why = "Two masks select in one function."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def gap(s, y):
    pos = s[y == 1]  # <- concretization
    neg = s[y == 0]
    return pos.mean() - neg.mean()
# %% doctor
o = gap(jnp.array([1., 4, 6]), jnp.array([0, 1, 1]))
# %% check
assert o == 4
