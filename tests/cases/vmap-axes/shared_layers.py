# /// case
# today = "ValueError"
# why = "The layers are the same for all points."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def affine(layers, point):
    return point @ layers["scale"] + layers["shift"]
layers = {"scale": jnp.ones((3, 2)), "shift": jnp.ones(2)}
batched = jax.jit(jax.vmap(affine))  # <- vmap-axes
mapped = batched(layers, jnp.ones((4, 3)))
# %% check
assert mapped.tolist() == [[4, 4]] * 4
