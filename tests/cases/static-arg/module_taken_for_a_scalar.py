# /// case
# needs = ["flax"]
# today = "AttributeError"
# why = "jit takes a module with a dtype field for a scalar, which has no apply."
# ///
# %%
import jax, jax.numpy as jnp, flax.linen as nn
model = nn.Dense(2)
params = model.init(jax.random.key(0), jnp.ones(3))
def loss(params, model, x):
    return model.apply(params, x).sum()
step = jax.jit(jax.value_and_grad(loss))  # <- static-arg
# %% doctor
v, g = step(params, model, jnp.ones(3))
# %% check
assert g["params"]["bias"].tolist() == [1, 1]
