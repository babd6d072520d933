# /// case
# set = "casebook"
# source = "https://github.com/jax-ml/jax/issues/1776"
# today = "silent"
# scorer_only = "It is slow."
# why = "Python's own sum walks the traced array element by element, which adds equations for each of its 600 entries. Use jnp.sum."
# ///
# %%
import jax, jax.numpy as jnp

wavelengths = jnp.linspace(0.4, 0.7, 600)

def transmitted(thickness):
    return sum(jnp.exp(-thickness / wavelengths)) / 600  # <- slow
# %% doctor
share = jax.jit(transmitted)(0.3)
# %% check
import numpy as np
assert abs(float(share) - np.exp(-0.3 / np.linspace(0.4, 0.7, 600)).mean()) < 1e-4
assert len(jax.make_jaxpr(transmitted)(0.3).eqns) < 50
