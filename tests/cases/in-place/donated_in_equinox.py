# /// case
# needs = ["equinox"]
# today = "RuntimeError | ValueError | XlaRuntimeError | JaxRuntimeError"
# why = "`filter_jit` donates all of its arguments."
# ///
# %%
import jax, jax.numpy as jnp
import equinox as eqx

@eqx.filter_jit(donate="all")
def step(x):
    return x + 1
# %% doctor
x = jnp.zeros(3)
y = step(x)  # <- in-place
change = y - x
# %% check
assert change.tolist() == [1, 1, 1]
