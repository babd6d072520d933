# /// case
# today = "TypeError"
# why = "A traced number is the key of `dict.get`."
# ///
# %%
import jax, jax.numpy as jnp

SCALE = {1: 10.0, 2: 20.0}

@jax.jit
def scaled(x, level):
    return x * SCALE.get(level, 1.0)  # <- concretization
# %% doctor
out = scaled(jnp.ones(2), 2)
# %% check
assert out.tolist() == [20, 20]
