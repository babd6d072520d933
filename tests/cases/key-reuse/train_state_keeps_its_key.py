# /// case
# today = "silent"
# needs = ["flax","optax"]
# why = "The dropout key sits in the train state, and no step changes it."
# ///
# %%
import jax
import jax.numpy as jnp
import flax.linen as nn
import optax
from flax.training import train_state

class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        kept = nn.Dropout(0.5, deterministic=False)(x)
        return nn.Dense(1)(kept), kept

class State(train_state.TrainState):
    dropout_key: jax.Array

@jax.jit
def train_step(state, x):
    def loss_fn(params):
        y, kept = state.apply_fn({"params": params}, x, rngs={"dropout": state.dropout_key})  # <- key-reuse
        return jnp.mean(y**2), kept

    grads, kept = jax.grad(loss_fn, has_aux=True)(state.params)
    return state.apply_gradients(grads=grads), kept

x = jnp.ones((1, 32))
params = Net().init(jax.random.key(0), x)["params"]
state = State.create(apply_fn=Net().apply, params=params, tx=optax.sgd(0.1), dropout_key=jax.random.key(1))
# %% doctor
masks = set()
for epoch in range(4):
    state, kept = train_step(state, x)
    masks.add(kept.tobytes())
# %% check
assert len(masks) == 4
