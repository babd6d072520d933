# /// case
# today = "TypeError"
# needs = ["optax"]
# why = "The branch that skips an update returns the parameters without the optimizer's state."
# ///
# %%
import jax
import jax.numpy as jnp
from jax import lax
import optax
tx = optax.chain(optax.clip(1.), optax.adam(0.1))
@jax.jit
def step(params, opt_state, grads, ok):
    updates, new_state = tx.update(grads, opt_state)
    new_params = optax.apply_updates(params, updates)
    return lax.cond(ok, lambda: (new_params, new_state), lambda: params)  # <- branch-mismatch
p = {"w": jnp.ones(2), "b": jnp.ones(2)}
s = tx.init(p)
# %% doctor
p2, s2 = step(p, s, p, False)
# %% check
assert s2[1][0].count == 0
