# /// case
# today = "IndexError"
# why = "A slice's length is fixed once the product is expanded."
# ///
# %%
import jax, jax.numpy as jnp

data, SIZE = jnp.arange(12.0).reshape(6, 2), 2

def visit(total, i):
    first = data[i * SIZE : (i + 1) * SIZE, 0]  # <- concretization
    both = data[i * SIZE : (i + 1) * SIZE]
    return total + both.sum(), first
# %% doctor
total, firsts = jax.lax.scan(visit, 0.0, jnp.arange(3))
# %% check
assert total == 66 and firsts.tolist() == [[0, 2], [4, 6], [8, 10]]
