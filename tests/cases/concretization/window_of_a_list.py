# /// case
# today = "TracerIntegerConversionError"
# why = "A Python list is sliced at a traced start."
# ///
# %%
import jax, jax.numpy as jnp

TAPS = [1.0, 2.0, 4.0, 8.0]

def energy(i):
    return sum(TAPS[i : i + 2])  # <- concretization
# %% doctor
out = jax.vmap(energy)(jnp.arange(3))
# %% check
assert out.tolist() == [3, 6, 12]
