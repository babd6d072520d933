# /// case
# today = "silent"
# why = "Each turn passes the same key to a compiled step, whose trace is cached."
# ///
# %%
import jax, jax.numpy as jnp

@jax.jit
def drift(x, rng):
    _, kick = jax.random.split(rng)
    return x + jax.random.normal(kick, x.shape)
# %% doctor
rng, x, path = jax.random.key(0), jnp.zeros(()), []
while len(path) < 3:
    x = drift(x, rng)  # <- key-reuse
    path.append(float(x))
# %% check
assert abs(path[2] - 3 * path[0]) > 1e-3
