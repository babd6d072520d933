# /// case
# needs = ["optax"]
# today = "silent"
# why = "The mapped function ignores its own key, and hands a library the outer one."
# ///
# %%
import jax, jax.numpy as jnp
import optax

root = jax.random.key(0)
# %% doctor
def candidate(_):
    return optax.tree_utils.tree_random_like(root, {"w": jnp.zeros(2)})  # <- key-reuse

population = jax.vmap(candidate)(jax.random.split(root, 3))
# %% check
assert len({float(w[0]) for w in population["w"]}) == 3
