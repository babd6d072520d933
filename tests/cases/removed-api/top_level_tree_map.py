# /// case
# set = "casebook"
# source = "https://github.com/sokrypton/af2bind/pull/5"
# today = "AttributeError"
# why = "jax.tree_map was removed. Use jax.tree.map."
# ///
# %%
import jax, jax.numpy as jnp

recipe = {"flour": jnp.array(500.0), "water": jnp.array(350.0)}
# %% doctor
half = jax.tree_map(lambda grams: grams / 2, recipe)  # <- removed-api
# %% check
assert half == {"flour": 250.0, "water": 175.0}
