# /// case
# today = "IndexError"
# why = "The offers after the traced count must not win."
# ///
# %%
import jax
import jax.numpy as jnp
def cheapest(offers, count):
    return offers[:count].argmin()  # <- concretization
# %% doctor
best = jax.vmap(cheapest, (None, 0))(jnp.array([5, 3, 4, 1]), jnp.arange(1, 5))
# %% check
assert best.tolist() == [0, 1, 1, 3]
