# /// case
# today = "TracerArrayConversionError"
# patch = false
# why = "JAX has no such function, so there is no patch."
# ///
# %%
import jax, jax.numpy as jnp
import scipy.special

airy = jax.jit(lambda x: scipy.special.itairy(x)[0])  # <- concretization
# %% doctor
out = airy(1.0)
# %% check
assert out > 0
