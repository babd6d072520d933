# /// case
# today = "TypeError"
# why = "With two operands, older JAX first tries another signature."
# ///
# %%
import jax, jax.numpy as jnp
# %% doctor
def cheap(a, b):
    return [a, b]  # <- branch-mismatch
def costly(a, b):
    return a * b, b
pair = jax.lax.cond(jnp.array(True), cheap, costly, 2.0, 3.0)
# %% check
assert tuple(pair) == (2, 3)
