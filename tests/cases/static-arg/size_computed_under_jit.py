# /// case
# today = "ValueError"
# why = "jax.numpy turns a size that is known while tracing into a tracer."
# ///
# %% doctor
import jax, jax.numpy as jnp

pad_to = jax.jit(lambda x, n: jnp.pad(x, (0, n - x.size)), static_argnums=1)

@jax.jit
def even(x):
    n = 2 * jnp.ceil(x.size / 2).astype(int)  # <- static-arg
    return pad_to(x, n)

y = even(jnp.ones(3))
# %% check
assert y.tolist() == [1, 1, 1, 0]
