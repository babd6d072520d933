# /// case
# set = "casebook"
# needs = ["flax", "optax"]
# source = "original"
# today = "silent"
# why = "The jitted validation function closes over the model, so it keeps scoring the weights from its first call. Pass the model as an argument."
# ///
# %%
import jax
import jax.numpy as jnp
import optax
from flax import nnx

model = nnx.Linear(1, 1, use_bias=False, kernel_init=nnx.initializers.zeros, rngs=nnx.Rngs(0))
optimizer = nnx.Optimizer(model, optax.sgd(0.25), wrt=nnx.Param)

@nnx.jit
def train(model, optimizer, x, y):
    optimizer.update(model, nnx.grad(lambda m: jnp.mean((m(x) - y) ** 2))(model))

@jax.jit  # <- stale-capture
def validate(x, y):
    return jnp.mean(jnp.abs(model(x) - y))  # <- stale-capture
# %% doctor
x = jnp.ones((2, 1))
errors = []
for epoch in range(3):
    train(model, optimizer, x, 8 * x)  # <- stale-capture
    errors.append(float(validate(x, 8 * x)))
# %% check
assert errors == [4.0, 2.0, 1.0]
