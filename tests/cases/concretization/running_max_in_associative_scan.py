# /// case
# today = "TracerBoolConversionError"
# why = "Under jit, associative_scan gives its function slices of a traced array."
# ///
# %% doctor
import jax, jax.numpy as jnp

def higher(left, right):
    return max(left, right)  # <- concretization

@jax.jit
def record_highs(prices):
    return jax.lax.associative_scan(higher, prices)

highs = record_highs(jnp.array([2.0, 5.0, 3.0]))
# %% check
assert highs.tolist() == [2.0, 5.0, 5.0]
