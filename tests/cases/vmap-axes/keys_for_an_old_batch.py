# /// case
# today = "ValueError"
# why = "The number of keys is that of an earlier batch."
# ///
# %%
import jax, jax.numpy as jnp

def jitter(key, x):
    return x + jax.random.normal(key, x.shape)

keys = jax.random.split(jax.random.key(0), 8)
# %% doctor
points = jnp.zeros((5, 3))
out = jax.vmap(jitter)(keys, points)  # <- vmap-axes
# %% check
assert out.shape == (5, 3) and len(set(out[:, 0].tolist())) == 5
