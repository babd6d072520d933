# /// case
# today = "silent"
# why = "The upper triangle is taken after the division by a zero distance."
# ///
# %%
import jax
import jax.numpy as jnp

def energy(x):
    r = jnp.abs(x[:, None] - x[None])
    return jnp.sum(jnp.triu(1.0 / r, k=1))  # <- autodiff
# %% doctor
f = jax.grad(energy)(jnp.array([0., 1.]))
# %% check
assert f.tolist() == [1, -1]
