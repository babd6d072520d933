# /// case
# today = "ValueError"
# why = "The mapped function is called through a parameter."
# ///
# %%
import jax, jax.numpy as jnp

def distance(point, centre):
    return jnp.abs(point - centre).sum()

distances = jax.vmap(distance)  # <- vmap-axes

def nearest(measure, points, centre):
    return measure(points, centre).argmin()
# %% doctor
out = nearest(distances, jnp.arange(8.0).reshape(4, 2), jnp.array([4.0, 5.0]))
# %% check
assert out == 2
