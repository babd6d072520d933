# /// case
# today = "ValueError"
# why = "The entry for a dict leaves out one of its keys."
# ///
# %%
import jax, jax.numpy as jnp

def affine(layer, x):
    return layer["gain"] * x + layer["offset"]

# %% doctor
out = jax.vmap(affine, in_axes=({"gain": 0}, None))({"gain": jnp.arange(3.0), "offset": 1.0}, 2.0)  # <- vmap-axes
# %% check
assert out.tolist() == [1, 3, 5]
