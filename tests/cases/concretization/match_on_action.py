# /// case
# today = "TracerBoolConversionError"
# patch = false
# why = "`match` compares a mapped action with its cases."
# ///
# %%
import jax, jax.numpy as jnp

def move(pos, a):
    match a:
        case 0:  # <- concretization
            return pos + 1
        case _:
            return pos - 1
# %% doctor
o = jax.vmap(move)(jnp.zeros(2), jnp.arange(2))
# %% check
assert o.tolist() == [1, -1]
