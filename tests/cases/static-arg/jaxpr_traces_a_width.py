# /// case
# today = "ValueError"
# why = "make_jaxpr traces the argument that the jit inside holds static."
# ///
# %%
from functools import partial
import jax, jax.numpy as jnp

@partial(jax.jit, static_argnums=0)
def ramp(width, height):
    return jnp.arange(width) * height

def doubled(width, height):
    return 2 * ramp(width, height)
# %% doctor
text = jax.make_jaxpr(doubled)(4, 1.0)  # <- static-arg
# %% check
assert text.out_avals[0].shape == (4,)
