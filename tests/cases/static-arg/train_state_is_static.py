# /// case
# needs = ["flax"]
# today = "ValueError"
# why = "The train state is declared static, and holds the weights."
# ///
# %%
import jax, jax.numpy as jnp, optax
from flax.training import train_state
from functools import partial
state = train_state.TrainState.create(apply_fn=lambda p, x: p["w"] * x, params={"w": jnp.ones(2)}, tx=optax.sgd(0.1))
@partial(jax.jit, static_argnums=(0,))  # <- static-arg
def step(state, x):
    g = jax.grad(lambda p: state.apply_fn(p, x).sum())(state.params)
    return state.apply_gradients(grads=g)
# %% doctor
state = step(state, jnp.ones(2))
# %% check
assert state.step == 1
