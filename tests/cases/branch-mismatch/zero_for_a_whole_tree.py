# /// case
# today = "TypeError"
# why = "One zero stands for the updates of all parameters."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax

@jax.jit
def maybe_update(params, grads):
    finite = jnp.all(jnp.array([jnp.isfinite(g).all() for g in jax.tree.leaves(grads)]))
    updates = lax.cond(finite, lambda g: jax.tree.map(lambda x: -0.1 * x, g), lambda g: 0.0, grads)  # <- branch-mismatch
    return jax.tree.map(jnp.add, params, updates)
p = {"w": jnp.ones((2, 2)), "b": jnp.ones(2)}
# %% doctor
q = maybe_update(p, p)
r = maybe_update(p, jax.tree.map(lambda x: x * jnp.nan, p))
# %% check
assert jnp.allclose(q["w"], 0.9) and jnp.allclose(r["b"], 1)
