# /// case
# today = "TypeError"
# why = "A traced value is a dict's key."
# ///
# %%
import jax, jax.numpy as jnp

GAINS = {1: 2.0, 2: 5.0}

@jax.jit
def amplify(x, stage):
    return GAINS[stage] * x  # <- concretization
# %% doctor
out = amplify(1.0, 2)
# %% check
assert out == 5
