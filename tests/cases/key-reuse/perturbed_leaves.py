# /// case
# today = "silent"
# why = "One key serves every leaf."
# ///
# %%
import jax, jax.numpy as jnp

def perturb(tree, rng):
    def shake(leaf):
        return leaf + jax.random.normal(rng, leaf.shape)  # <- key-reuse
    return jax.tree_util.tree_map(shake, tree)
# %% doctor
a, b = perturb((jnp.zeros(4), jnp.zeros(4)), jax.random.PRNGKey(0))
# %% check
assert (a != b).any()
