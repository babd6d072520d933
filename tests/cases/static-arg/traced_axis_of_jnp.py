# /// case
# today = "ValueError"
# why = "jnp.sort declares its axis static, and the outer jit traces it."
# ///
# %% doctor
import jax, jax.numpy as jnp

@jax.jit  # <- static-arg
def smallest(table, along):
    return jnp.sort(table, axis=along).take(0, along)

y = smallest(jnp.array([[3, 1], [2, 4]]), 1)
# %% check
assert y.tolist() == [1, 2]
