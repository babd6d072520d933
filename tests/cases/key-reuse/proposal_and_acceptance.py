# /// case
# today = "silent"
# why = "The proposal and the test that accepts it draw from one key."
# ///
# %%
import jax, jax.numpy as jnp

def propose(rng, x):
    moved = x + jax.random.normal(rng, x.shape)
    return moved, jax.random.uniform(rng, x.shape)  # <- key-reuse
# %% doctor
moved, threshold = propose(jax.random.PRNGKey(1), jnp.zeros(500))
# %% check
assert abs(jnp.corrcoef(moved, threshold)[0, 1]) < 0.2
