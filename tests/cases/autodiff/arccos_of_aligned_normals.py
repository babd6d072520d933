# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/15798"
# today = "silent"
# patch = true
# why = "One normal already equals its target, where arccos has an infinite slope, so the gradient is NaN. Keep the cosine strictly inside (-1, 1)."
# ///
# %%
import jax
import jax.numpy as jnp

targets = jnp.array([[0.0, 1.0], [0.0, 1.0]])

def angular_loss(normals):
    unit = normals / jnp.linalg.norm(normals, axis=1, keepdims=True)
    cosine = jnp.sum(unit * targets, axis=1)
    angle = jnp.arccos(cosine)  # <- autodiff
    return jnp.sum(angle**2)
# %% doctor
normals = jnp.array([[1.0, 0.0], [0.0, 1.0]])
slope = jax.jit(jax.grad(angular_loss))(normals)
normals = normals - 0.1 * slope
# %% check
import numpy as np
assert np.allclose(slope, [[0.0, -np.pi], [0.0, 0.0]], atol=1e-2)
