# /// case
# today = "ValueError"
# patch = false
# why = "The static length depends on the data, so no edit can keep the code as it is."
# ///
# %% doctor
import jax, jax.numpy as jnp

first = jax.jit(lambda x, n: x[:n], static_argnums=1)

@jax.jit
def positives(x):
    return first(jnp.sort(x)[::-1], (x > 0).sum())  # <- static-arg

y = positives(jnp.array([1.0, -1.0]))
# %% check
assert y.tolist() == [1.0]
