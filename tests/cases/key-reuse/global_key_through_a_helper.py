# /// case
# today = "silent"
# why = "A compiled step hands a global key to a helper that draws from it."
# ///
# %%
import jax
import jax.numpy as jnp

key = jax.random.key(3)

def jitter(k, x):
    return x + jax.random.normal(k, x.shape)  # <- key-reuse

@jax.jit
def step(x):
    return jitter(key, x)  # <- key-reuse
# %% doctor
path = [jnp.zeros(())]
for t in range(4):
    path.append(step(path[-1]))  # <- key-reuse
# %% check
assert jnp.diff(jnp.array(path)).std() > 1e-3
