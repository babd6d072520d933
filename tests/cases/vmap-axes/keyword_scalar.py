# /// case
# today = "ValueError"
# why = "A keyword argument is mapped whatever in_axes says."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
@jax.vmap
def soften(score, temperature=1.0):
    return score / temperature
soft = soften(jnp.array([2.0, 4.0]), temperature=2.0)  # <- vmap-axes
# %% check
assert soft.tolist() == [1, 2]
