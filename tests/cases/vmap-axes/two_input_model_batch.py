# /// case
# set = "casebook"
# source = "https://github.com/Drenderer/klax/issues/19"
# today = "ValueError"
# why = "in_axes lists the members of one tuple argument as if they were separate arguments. Nest it: ((0, None),)."
# ///
# %%
import jax, jax.numpy as jnp

def stress_model(inputs):
    strain, stiffness = inputs
    return stiffness @ strain

def predict_batch(model, inputs):
    return jax.vmap(model, in_axes=(0, None))(inputs)  # <- vmap-axes

strains = jnp.array([[1.0, 0.0], [0.0, 1.0], [1.0, 2.0]])
stiffness = jnp.array([[2.0, 1.0], [0.0, 3.0]])
# %% doctor
stresses = predict_batch(stress_model, (strains, stiffness))
# %% check
assert stresses.tolist() == [[2.0, 0.0], [1.0, 3.0], [4.0, 6.0]]
