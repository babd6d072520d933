# /// case
# today = "TypeError"
# why = "The Jacobian of a map of the plane is asked of grad."
# ///
# %%
import jax
import jax.numpy as jnp

def polar(p):
    return jnp.array([p[0] * jnp.cos(p[1]), p[0] * jnp.sin(p[1])])
# %% doctor
jacobian = jax.grad(polar)(jnp.array([2.0, 0.0]))  # <- autodiff
# %% check
assert jacobian.tolist() == [[1.0, 0.0], [0.0, 2.0]]
