# /// case
# today = "silent"
# why = "The step reads a global key that nothing advances."
# ///
# %%
import jax, jax.numpy as jnp

KEY = jax.random.key(0)

@jax.jit
def jitter(x):
    return x + jax.random.normal(KEY, x.shape)
# %% doctor
x, path = jnp.zeros(()), []
for _ in range(3):
    x = jitter(x)  # <- key-reuse
    path.append(float(x))
# %% check
assert abs(path[2] - 3 * path[0]) > 1e-3
