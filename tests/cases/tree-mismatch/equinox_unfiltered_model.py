# /// case
# set = "casebook"
# needs = ["equinox", "optax"]
# source = "original"
# today = "TypeError"
# why = "The model's leaves include its activation function, for which the optimiser cannot make a moment. Give it eqx.filter(model, eqx.is_array)."
# ///
# %%
import equinox as eqx
import jax, jax.numpy as jnp
import numpy as np
import optax

model = eqx.nn.MLP(2, 2, 4, 1, key=jax.random.key(0))
tx = optax.adam(0.01)

def loss_fn(model):
    return jnp.sum((model(jnp.ones(2)) - 5) ** 2)

@eqx.filter_jit
def step(model, opt_state):
    updates, opt_state = tx.update(eqx.filter_grad(loss_fn)(model), opt_state)
    return eqx.apply_updates(model, updates), opt_state
# %% doctor
opt_state = tx.init(model)  # <- tree-mismatch
trained, opt_state = step(model, opt_state)
# %% check
np.testing.assert_allclose(trained.layers[-1].bias - model.layers[-1].bias, [0.01, 0.01], atol=1e-5)
