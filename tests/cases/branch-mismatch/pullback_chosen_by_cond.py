# /// case
# needs = []
# source = "https://github.com/jax-ml/jax/issues/36776"
# today = "TypeError"
# patch = false
# why = "Each branch returns its own vjp pullback, and two pullbacks never have the same pytree structure. Apply the pullback inside the branch and return arrays."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

def quadratic(r):
    return 0.5 * jnp.sum(r**2)

def absolute(r):
    return jnp.sum(jnp.abs(r))

@jax.jit
def penalty_and_slope(r):
    value, pullback = lax.cond(  # <- branch-mismatch
        jnp.max(jnp.abs(r)) < 1.0,
        lambda: jax.vjp(quadratic, r),  # <- branch-mismatch
        lambda: jax.vjp(absolute, r),  # <- branch-mismatch
    )
    return value, pullback(1.0)[0]
# %% doctor
near = penalty_and_slope(jnp.array([0.5, -0.5]))
far = penalty_and_slope(jnp.array([2.0, -3.0]))
# %% check
assert float(near[0]) == 0.25 and near[1].tolist() == [0.5, -0.5]
assert float(far[0]) == 5.0 and far[1].tolist() == [1.0, -1.0]
