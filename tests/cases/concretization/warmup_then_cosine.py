# /// case
# today = "TracerBoolConversionError"
# why = "A branch is followed by `min` and `math.cos`."
# ///
# %%
import jax, jax.numpy as jnp
import math

def lr(step):
    if step < 10:  # <- concretization
        return 0.1 * step / 10
    progress = min(1.0, (step - 10) / 90)
    return 0.05 * (1 + math.cos(math.pi * progress))
# %% doctor
o = jax.vmap(lr)(jnp.array([5, 10, 200]))
# %% check
assert jnp.allclose(o, jnp.array([.05, .1, 0]), atol=1e-6)
