# /// case
# set = "casebook"
# needs = ["optax"]
# source = "original"
# today = "silent"
# flow = "on"
# why = "update was compiled with the first optimiser, so the new learning rate of 0.0001 is ignored and steps stay at 0.003. Define update again, or pass the optimiser in."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
import optax

params = jnp.ones(3)
tx = optax.chain(optax.clip_by_global_norm(0.5), optax.adamw(3e-3))

@jax.jit
def update(params, opt_state):
    updates, opt_state = tx.update(params, opt_state, params)  # <- stale-capture
    return optax.apply_updates(params, updates), opt_state

params, opt_state = update(params, tx.init(params))
# %% doctor
tx = optax.chain(optax.clip_by_global_norm(0.5), optax.adamw(1e-4))  # <- stale-capture
tuned, opt_state = update(params, tx.init(params))
# %% check
np.testing.assert_allclose(params - tuned, np.full(3, 1e-4), rtol=0.01)
