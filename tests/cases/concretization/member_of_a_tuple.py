# /// case
# today = "TracerBoolConversionError"
# why = "`in` compares a traced token with each member."
# ///
# %%
import jax, jax.numpy as jnp

def is_special(token):
    return token in (0, 2)  # <- concretization
# %% doctor
out = jax.vmap(is_special)(jnp.arange(4))
# %% check
assert out.tolist() == [True, False, True, False]
