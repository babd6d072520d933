# /// case
# today = "silent"
# why = "A compiled step returns the key that it was given."
# ///
# %%
import jax
import jax.numpy as jnp

@jax.jit
def step(x, key):
    kick = jax.random.normal(key)  # <- key-reuse
    return x + kick, key

x, key = jnp.zeros(()), jax.random.key(0)
# %% doctor
path = []
for _ in range(4):
    x, key = step(x, key)  # <- key-reuse
    path.append(x)
# %% check
assert jnp.diff(jnp.array(path)).std() > 1e-3
