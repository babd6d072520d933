# /// case
# today = "ValueError"
# why = "Fewer keys are split than there are examples."
# ///
# %%
import jax, jax.numpy as jnp

def jitter(key, x):
    return x + jax.random.normal(key, x.shape)

points = jnp.zeros((5, 3))
# %% doctor
keys = jax.random.split(jax.random.key(0))
out = jax.vmap(jitter)(keys, points)  # <- vmap-axes
# %% check
assert out.shape == (5, 3) and len(set(out[:, 0].tolist())) == 5
