# /// case
# today = "TypeError"
# why = "One statement assigns to two items."
# ///
# %%
import jax, jax.numpy as jnp

def bc(u):
    u = u * 2
    u[0] = u[-1] = 0.0  # <- in-place
    return u
# %% doctor
o = jax.jit(bc)(jnp.ones(3))
# %% check
assert o.tolist() == [0, 2, 0]
