# /// case
# today = "TypeError"
# why = "The result has as many entries as the weights have columns, which equals the input's length only here."
# ///
# %%
import jax
import jax.numpy as jnp
def project(x, weights, on):
    return jax.lax.cond(on, lambda: jnp.tanh(x @ weights), lambda: 0.0)  # <- branch-mismatch
# %% doctor
off = jax.jit(project)(jnp.ones(3), jnp.eye(3), jnp.array(False))
# %% check
assert off.tolist() == [0, 0, 0] and project(jnp.ones(3), jnp.ones((3, 5)), jnp.array(False)).shape == (5,)
