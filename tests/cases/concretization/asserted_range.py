# /// case
# today = "TracerBoolConversionError"
# why = "An assert tests a traced array."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def odds(p):
    assert jnp.all(p < 1), "not a probability"  # <- concretization
    return p / (1 - p)
# %% doctor
out = odds(jnp.array([0.5]))
# %% check
assert out.tolist() == [1.0]
