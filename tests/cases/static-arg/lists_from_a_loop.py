# /// case
# today = "ValueError"
# why = "Each shape in the sweep is a list, and a second call passes another."
# ///
# %%
import jax, jax.numpy as jnp

def row_sums(x, layout):
    return x.reshape(layout).sum(-1)

row_sums = jax.jit(row_sums, static_argnums=1)
# %% doctor
found = []
for layout in [[2, 3], [6]]:  # <- static-arg
    found.append(row_sums(jnp.arange(6), layout).tolist())
found.append(row_sums(jnp.arange(6), [3, 2]).tolist())
# %% check
assert found == [[3, 12], 15, [1, 5, 9]]
