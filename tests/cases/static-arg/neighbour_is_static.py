# /// case
# today = "ValueError"
# why = "A parameter was added in front, so the static position now holds the mask."
# ///
# %%
import jax, jax.numpy as jnp

def pool(x, mask, size):
    return (x * mask).reshape(-1, size).sum(1)

pool = jax.jit(pool, static_argnums=(1,))  # <- static-arg
# %% doctor
mask = jnp.array([1, 0, 1, 1])
y = pool(jnp.ones(4), mask, 2)
# %% check
assert y.tolist() == [1, 2]
