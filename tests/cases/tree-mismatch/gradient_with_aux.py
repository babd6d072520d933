# /// case
# set = "casebook"
# needs = ["optax"]
# source = "original"
# today = "ValueError"
# why = "With has_aux=True, grad returns (gradient, aux), and the whole pair is given to the optimiser. Unpack it."
# ///
# %%
import jax, jax.numpy as jnp
import numpy as np
import optax

params = {"w": jnp.array([1.0, -2.0])}
tx = optax.adam(0.1)

def loss_fn(p):
    return jnp.sum(p["w"] ** 2), jnp.abs(p["w"]).max()
# %% doctor
grads = jax.grad(loss_fn, has_aux=True)(params)  # <- tree-mismatch
updates, opt_state = tx.update(grads, tx.init(params), params)  # <- tree-mismatch
new_params = optax.apply_updates(params, updates)
# %% check
np.testing.assert_allclose(new_params["w"], [0.9, -1.9], atol=1e-4)
