# /// case
# today = "TracerBoolConversionError"
# why = "One arm swaps two names."
# ///
# %%
import jax, jax.numpy as jnp

def ordered(a, b):
    if a > b:  # <- concretization
        a, b = b, a
    return b - a
# %% doctor
gaps = jax.vmap(ordered)(jnp.array([1, 7]), jnp.array([4, 2]))
# %% check
assert gaps.tolist() == [3, 5]
