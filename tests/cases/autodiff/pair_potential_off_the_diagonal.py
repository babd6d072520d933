# /// case
# today = "silent"
# why = "The diagonal is selected away after the division by a zero distance."
# ///
# %%
import jax
import jax.numpy as jnp

def energy(x):
    r2 = jnp.sum((x[:, None] - x[None]) ** 2, -1)
    inv = 1.0 / r2  # <- autodiff
    e = 4 * (inv ** 6 - inv ** 3)
    return jnp.sum(jnp.where(jnp.eye(len(x), dtype=bool), 0.0, e)) / 2
# %% doctor
f = jax.grad(energy)(jnp.array([[0., 0.], [1., 0.]]))
# %% check
assert jnp.allclose(f[0, 0], 24.)
