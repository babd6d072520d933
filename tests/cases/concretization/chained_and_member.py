# /// case
# today = "TracerBoolConversionError"
# why = "A chained comparison and `in` test traced values."
# ///
# %%
import jax, jax.numpy as jnp

def is_open(hour, day):
    return 9 <= hour < 17 and day not in (5, 6)  # <- concretization
# %% doctor
out = jax.vmap(is_open)(jnp.array([10, 10, 20]), jnp.array([1, 5, 1]))
# %% check
assert out.tolist() == [True, False, False] and not is_open(3, 1)
