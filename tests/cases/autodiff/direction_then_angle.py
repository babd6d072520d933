# /// case
# today = "silent"
# why = "Two operations could give the NaN. The vector is far from zero, and the sine is exactly one."
# ///
# %%
import jax, jax.numpy as jnp

def elevation(ray):
    heading = ray / jnp.linalg.norm(ray)
    return jnp.arcsin(heading[2])  # <- autodiff
# %% doctor
tilt = jax.grad(elevation)(jnp.array([0.0, 0.0, 2.0]))
# %% check
assert tilt.tolist() == [0, 0, 0]
