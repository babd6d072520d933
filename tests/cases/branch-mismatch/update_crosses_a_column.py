# /// case
# today = "TypeError"
# why = "The update subtracts a column from a vector. Broadcasting the other branch would hide that."
# ///
# %%
import jax
import jax.numpy as jnp
def descend(weights, slope):
    return weights - 0.5 * slope  # <- branch-mismatch

@jax.jit
def step(weights, slope):
    return jax.lax.cond(
        jnp.isfinite(slope).all(),
        lambda: descend(weights, slope),
        lambda: weights,
    )
# %% doctor
weights = step(jnp.zeros(2), jnp.array([[2.0], [4.0]]))
# %% check
assert weights.tolist() == [-1, -2]
