# /// case
# today = "ValueError"
# why = "The keys are split for the walkers, and then not mapped."
# ///
# %%
import jax
import jax.numpy as jnp
def wander(key, place, scale):
    return place + scale * jax.random.normal(key)

walk = jax.vmap(wander, (None, 0, None))  # <- vmap-axes
# %% doctor
places = walk(jax.random.split(jax.random.PRNGKey(0), 3), jnp.zeros(3), 1.0)
# %% check
assert len(set(places.tolist())) == 3
